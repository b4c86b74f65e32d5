package data

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRecords(t *testing.T) {
	names := []string{"image", "lambda", "w"}
	want := map[string]any{"image": "my cat.png", "lambda": 1.5, "w": "[1, 2]"}
	for _, text := range []string{
		"image,lambda,w\nmy cat.png,1.5,\"[1, 2]\"\n",
		"Run of 3 May;;\r\n\r\nImage;LAMBDA; w;\r\nmy cat.png;1,5;[1, 2];\r\n;;\r\n",
		"name,image,lambda,w,Remarks\ncat,my cat.png,1.5,\"[1, 2]\",Checked twice.\n",
		"\timage\tlambda\tw\n0\tmy cat.png\t150%\t[1, 2]",
	} {
		records, err := decodeRecords([]byte(text), names)
		if err != nil || len(records) != 1 || !cmp.Equal(want, records[0].Cells) {
			t.Errorf("%q: %v, %v", text, records, err)
		}
	}
	for text, message := range map[string]string{
		"a.png,1\n":                 "no row is a header",
		"image,lamda\na.png,1\n":    `1: the column "lamda"`,
		"image,Image\na,b\n":        "1: there are two columns image",
		"image,lambda\n":            "1: the table has no rows",
		"image,lambda\na.png\n":     "2: this row has no value for lambda",
		"image,lambda\na.png,#N/A":  "2: this row has no value for lambda",
		"image,w\na.png,[1,2]\n":    `2: "2]", in column 3, has no header`,
		"image;lambda\na.png;1,234": "may mark decimals or thousands",
	} {
		if _, err := decodeRecords([]byte(text), names); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q: %v, want %s", text, err, message)
		}
	}
}

func FuzzRecords(f *testing.F) {
	f.Add("title\n,a,B\n0,\"[1,2]\",1.5\n")
	f.Fuzz(func(t *testing.T, text string) {
		records, err := decodeRecords([]byte(text), []string{"a", "b"})
		if err == nil && (len(records) == 0 || len(records[0].Cells) == 0) {
			t.Errorf("no error and no cells: %v", records)
		}
	})
}
