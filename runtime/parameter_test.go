package runtime_test

import "testing"

func TestSetKeepsTheTypeOfAVariable(t *testing.T) {
	play(t,
		`weight, limit, title := 0.5, time.Second, "a"`, "^$",
		"// Parameters\n%set weight=2\n%set limit=\"5s\"\n%set title=\"x\\ny = \\\"z\\\"\"\n%set digits=\"12\"\n%set list=[1, 2]\n", "^$",
		`fmt.Printf("%T %v %q %q %#v", weight, limit, title, digits, list)`, `^float64 5s "x\\ny = \\"z\\"" "12" \[\]int\{1, 2\}`,
		"%set weight=heavy", "UsageError: the parameter weight has the type float64, which cannot hold heavy",
		"%set weight", "UsageError: %set takes NAME=VALUE",
		"weight", "^2$",
	)
}
