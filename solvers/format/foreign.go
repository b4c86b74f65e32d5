package format

import "fmt"

// Foreign returns an error for a file whose name is that of something we do not read as a model, and otherwise nil.
func Foreign(path string) error {
	const (
		byToulbar2 = "toulbar2 can convert it to .wcsp with -z"
		asBIF      = "pgmpy, pyAgrum or bnlearn can save it as .bif"
		rewrite    = "write the model as .mrf"
	)
	var what, advice string
	switch extensionOf(path) {
	case "wbo":
		what, advice = "a pseudo-Boolean problem with soft constraints", rewrite
	case "lp", "mps", "qplib":
		what, advice = "a mathematical program", rewrite
	case "mzn", "fzn", "xcsp", "xcsp3":
		what, advice = "a constraint program", rewrite
	case "pre", "bep":
		what, advice = "a pedigree or a scheduling problem of toulbar2", byToulbar2
	case "net", "dsc", "xdsl", "xmlbif", "bifxml", "dne", "neta", "erg":
		what, advice = "a Bayesian network", asBIF
	case "xml":
		what, advice = "XML, such as XMLBIF or XCSP,", "if it is a Bayesian network, "+asBIF
	case "fg":
		what, advice = "a factor graph of libDAI", "save it as .uai"
	case "col", "clq", "gr", "tsp", "graphml", "gml", "mtx":
		what, advice = "a graph or a matrix", "give its edges as a table to a .mrf model"
	case "evid":
		return fmt.Errorf("%s is evidence, not a model: give it with --evidence, beside its model", path)
	case "ipynb":
		return fmt.Errorf("%s is a notebook, not a model: use quench run", path)
	case "npy", "npz", "mat", "nii", "csv", "tsv", "png", "jpg", "jpeg", "tif", "tiff":
		return fmt.Errorf("%s is data, not a model: give it to a param of a .mrf model, with --set NAME=%[1]s", path)
	default:
		return nil
	}
	return fmt.Errorf("%s is %s in a format that quench does not read: %s", path, what, advice)
}
