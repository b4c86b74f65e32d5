package serve

import (
	"bytes"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/runtime/quench"
)

// resultReply is what the client needs of a result at once. The payload holds the labels of all variables, then a byte
// for each site of each variable that has a mask, then the numbers of the small arrays that its provenance stores, then the
// labels of each solution and the min-marginals, and then the result's JSON without those. That is all of the result, so it outlives this process.
type resultReply struct {
	Handle     int64           `json:"handle"`
	Directory  string          `json:"directory"` // where the relative directory in its JSON starts
	Text       string          `json:"text"`
	Energy     string          `json:"energy"`
	Bound      string          `json:"bound"`
	Gap        string          `json:"gap"`
	Status     string          `json:"status"`
	Stopped    string          `json:"stopped"`
	Terms      [][2]string     `json:"terms"`
	Reports    [][2]string     `json:"reports"`
	Variables  []variableReply `json:"variables"`
	LabelBytes int             `json:"label_bytes"` // the width of a label, which is a signed integer
	Data       []dataReply     `json:"data,omitempty"`
	// SolutionBytes has the width of a label of each solution.
	SolutionBytes []int `json:"solution_bytes,omitempty"`
}

type dataReply struct {
	Param string `json:"param"`
	Count int    `json:"count"`
}

type variableReply struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	Mask  []int  `json:"mask,omitzero"` // the shape of its mask, if it has one
	// MinMarginals is the shape of those, if the result has them.
	MinMarginals []int `json:"min_marginals,omitempty"`
}

func (c *call) resultReply(r *quench.Result, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	header := &resultReply{
		Text: r.String(), Energy: exactly(r.Energy), Bound: exactly(r.Bound), Gap: exactly(r.Gap()), Status: r.Status, Stopped: r.Stopped,
		Terms: figures(r.Terms), Reports: figures(r.Reports), Variables: []variableReply{}, Directory: string(c.Directory),
	}
	var payload bytes.Buffer
	header.LabelBytes = writeLabels(&payload, r.Labels)
	for _, v := range r.Variables() {
		variable := variableReply{Name: v.Name, Shape: append([]int{}, v.Shape...)}
		if v.Mask != nil {
			variable.Mask = append([]int{}, v.Sites()...)
		}
		header.Variables = append(header.Variables, variable)
		payload.Write(buffer.Bytes(v.Mask))
	}
	rest, data := r.SplitData()
	for param, numbers := range data {
		header.Data = append(header.Data, dataReply{param, len(numbers)})
		payload.Write(buffer.Bytes(numbers))
	}
	writeAlternatives(&payload, header, r)
	if err := rest.WriteJSON(&payload, isNamedByFile(r)); err != nil {
		return reply{}, err
	}
	header.Handle = c.keep(r)
	return reply{Result: header, payload: payload.Bytes()}, nil
}

func writeAlternatives(payload *bytes.Buffer, header *resultReply, r *quench.Result) {
	for _, solution := range r.Solutions {
		header.SolutionBytes = append(header.SolutionBytes, writeLabels(payload, solution.Labels))
	}
	for i := 0; i < len(header.Variables) && r.HasMinMarginals(); i++ {
		values := r.MinMarginals(header.Variables[i].Name)
		header.Variables[i].MinMarginals = values.Shape
		payload.Write(buffer.Bytes(values.Data))
	}
}

// isNamedByFile reports whether a result has names that its variables do not give, and that only its whole JSON holds.
func isNamedByFile(r *quench.Result) bool {
	hasNames := func(v quench.Variable) bool { return v.Names != nil || v.Axes != nil }
	return !slices.ContainsFunc(r.Variables(), hasNames) && len(r.Named()) > 0
}

// exactly writes a number as text, since JSON has neither infinities nor NaN.
func exactly(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

func figures(values map[string]float64) [][2]string {
	list := make([][2]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, [2]string{name, exactly(values[name])})
	}
	return list
}

// writeLabels writes a byte for each label where that is enough, as it nearly always is, and returns the width.
func writeLabels(to *bytes.Buffer, labels []int) (width int) {
	to.Grow(len(labels))
	narrow := to.AvailableBuffer()[:len(labels)]
	for i, label := range labels {
		if label < math.MinInt8 || label > math.MaxInt8 {
			to.Write(buffer.Bytes(labels))
			return strconv.IntSize / 8
		}
		narrow[i] = byte(label)
	}
	to.Write(narrow)
	return 1
}

// record sends all of a result's or a distribution's JSON.
func (c *call) record() (reply, error) {
	result, err := kept[interface{ WriteJSON(io.Writer, bool) error }](c.server, c.Handle)
	if err != nil {
		return reply{}, err
	}
	var text bytes.Buffer
	err = result.WriteJSON(&text, true)
	return reply{payload: text.Bytes()}, err
}

// restoreResult takes back a result that an earlier process made.
func (c *call) restoreResult() (reply, error) {
	result := new(quench.Result)
	if err := result.UnmarshalJSON([]byte(c.Text)); err != nil {
		return reply{}, err
	}
	return reply{Result: &resultReply{Handle: c.keep(result)}}, nil
}
