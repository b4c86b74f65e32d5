"""Samples for jupyter_kernel_test, Jupyter's own check of a kernel."""

import unittest

import jupyter_kernel_test

MODEL = "model m { var x in 0..1  unary: x }"


class Quench(jupyter_kernel_test.KernelTests):
    kernel_name = "quench"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    completion_samples = [
        {"text": "strings.ToUpp", "matches": {"ToUpper", "ToUpperSpecial"}},
        {"text": "solve m with vcy", "matches": {"vcycle"}},
        {"text": "solve m with vcycle(inn", "matches": {"inner"}},
        {"text": "%sol", "matches": {"%solvers"}},
    ]
    complete_code_samples = ["x := 1", MODEL, "solve m with icm", "%who"]
    incomplete_code_samples = ["func f() {", "model m {", "solve m with"]
    invalid_code_samples = ["x := )", "model m { var }"]
    code_page_something = "vcycle?"
    code_generate_error = 'panic("no")'
    code_execute_result = [
        {"code": "6 * 7", "result": "42"},
        {"code": 'strings.Repeat("ab", 2)', "result": "abab"},
    ]
    code_display_data = [
        {"code": "quench.Show(quench.Normal(1, 9, 9))", "mime": "image/png"},
        {"code": MODEL, "mime": "text/markdown"},
    ]
    code_history_pattern = "6 ? 7*"
    supported_history_operations = ("tail", "range", "search")  # type: ignore
    code_inspect_sample = "strings.Repeat"
    code_clear_output = "quench.Clear()"


if __name__ == "__main__":
    unittest.main(verbosity=2)
