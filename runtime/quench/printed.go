package quench

import (
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

var printedToken = lazy.Regexp(`[\[\];]|[^\s\[\];]+`)

// withCommas rewrites an array as NumPy prints it, [[ 3 -1]\n [ 2.  0.]], or as MATLAB takes it, [3 -1; 2 0], in the language's own form.
// It returns any other text as it is.
func withCommas(text string) string {
	var out strings.Builder
	afterValue, truths := false, strings.NewReplacer("True", "1", "False", "0")
	for _, token := range printedToken().FindAllString(text, -1) {
		number, err := strconv.ParseFloat(truths.Replace(token), 64)
		if afterValue && token != "]" && token != ";" {
			out.WriteString(", ")
		}
		switch {
		case token == "[" || token == "]":
			out.WriteString(token)
		case token == ";" && strings.Count(text, "[") == 1:
			out.WriteString("], [")
		case err != nil:
			return text
		default:
			out.WriteString(strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(number, 'g', -1, 64), "+")))
		}
		afterValue = token != "[" && token != ";"
	}
	if strings.Contains(text, ";") {
		return "[" + out.String() + "]"
	}
	return out.String()
}
