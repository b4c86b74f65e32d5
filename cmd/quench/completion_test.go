package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Each script prints, a line each, what its shell offers after the command line in $LINE.
var completers = map[string]string{
	"bash": `eval "$(quench completion bash)"
		read -ra COMP_WORDS <<<"${LINE//=/ = }"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_quench
		printf '%s\n' "${COMPREPLY[@]}"`,
	"fish": `quench completion fish | source; complete --do-complete "$LINE" | string replace -r '^--\w+=' '' | cut -f1`,
	// zsh completes only on a terminal, so a Tab is typed into one. The word is then the last of the line.
	"zsh": `zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'autoload compinit; compinit -uD; source <(quench completion zsh); show() { print "<<$BUFFER>>END"; exit }; zle -N show; bindkey "^G" show; echo REA""DY'
		zpty -r shell out '*READY*'
		zpty -wn shell "$LINE"$'\t\a'
		zpty -r shell out '*<<quench*>>END*'
		print -l -- ${=${${${out##*<<}%%>>*}//=/ }}`,
}

func TestCompletion(t *testing.T) {
	for shell, script := range completers {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil || testing.Short() && shell != "bash" {
				t.Skip("this needs", shell, "and a full run")
			}
			for line, want := range map[string]string{
				"quench sw":                        "sweep",
				"quench sweep a.uai --ins":         "--instances",
				"quench sweep a.uai --format la":   "latex",
				"quench solve a.uai --solver=vcy":  "vcycle",
				"quench completion z":              "zsh",
				"quench sweep --solver icm --labe": "--labels",
			} {
				command := exec.CommandContext(t.Context(), shell, "-c", script)
				command.Dir = t.TempDir()
				command.Env = append(command.Environ(), "LINE="+line, "HOME="+command.Dir, "TERM=vt100")
				out, err := command.CombinedOutput()
				if err != nil || !slices.Contains(strings.Fields(string(out)), want) {
					t.Errorf("after %q: %q, %v; want %s", line, out, err, want)
				}
			}
		})
	}
}
