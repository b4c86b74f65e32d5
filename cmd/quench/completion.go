package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/quench-mrf/quench/solvers"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run(parsed *kong.Context) error {
	write := map[string]func([]completion) string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}[c.Shell]
	_, err := fmt.Print(write(completions(parsed.Model)))
	return err
}

// completion is what may follow a command.
type completion struct {
	name, help string
	flags      []*kong.Flag
	words      []string // its argument's choices
	files      bool
}

func completions(app *kong.Application) (all []completion) {
	for _, command := range app.Leaves(true) {
		c := completion{name: command.Name, help: command.Help}
		for _, group := range command.AllFlags(true) {
			c.flags = append(c.flags, group...)
		}
		if len(command.Positional) > 0 {
			c.words = choices(command.Positional[0])
			c.files = c.words == nil
		}
		all = append(all, c)
	}
	return all
}

// choices returns the words that a value may be, or nil where it is free.
func choices(value *kong.Value) (words []string) {
	if value.Name == "solver" {
		for _, entry := range solvers.All() {
			words = append(words, entry.Name)
		}
	} else if value.Enum != "" {
		words = value.EnumSlice()
	}
	return words
}

func spellings(flag *kong.Flag) []string {
	if flag.Short == 0 {
		return []string{"--" + flag.Name}
	}
	return []string{"--" + flag.Name, "-" + string(flag.Short)}
}

// Bash splits --flag=value into three words. Where nothing is offered, it completes the name of a file.
const bashFrame = `_quench() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} offers=
	if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD-2]}; fi
	if ((COMP_CWORD == 1)); then
		offers='%s --help'
	else
		case "${COMP_WORDS[1]} $before $word" in
%s		esac
	fi
	COMPREPLY=()
	for before in $offers; do
		if [[ $before == "$word"* ]]; then COMPREPLY+=("$before"); fi
	done
}
complete -o default -F _quench quench
`

func bashScript(all []completion) string {
	var names []string
	var cases strings.Builder
	offer := func(pattern string, words []string) {
		if words != nil {
			fmt.Fprintf(&cases, "\t\t%s) offers='%s' ;;\n", pattern, strings.Join(words, " "))
		}
	}
	for _, c := range all {
		names = append(names, c.name)
		var flags []string
		for _, flag := range c.flags {
			flags = append(flags, spellings(flag)...)
			offer(fmt.Sprintf("'%s --%s '*", c.name, flag.Name), choices(flag.Value))
		}
		offer(fmt.Sprintf("'%s '*' -'*", c.name), flags)
		offer(fmt.Sprintf("'%s '*", c.name), c.words)
	}
	return fmt.Sprintf(bashFrame, strings.Join(names, " "), cases.String())
}

// The last line serves both a file in $fpath and a script that is sourced.
const zshFrame = `#compdef quench
_quench() {
	if ((CURRENT == 2)); then
		local -a offers=(
%s		)
		_describe command offers
		return
	fi
	shift words
	((CURRENT--))
	case $words[1] in
%s	esac
}
if [[ $funcstack[1] == _quench ]]; then _quench "$@"; else compdef _quench quench; fi
`

func zshScript(all []completion) string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	inBrackets := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`)
	action := func(words []string) string {
		if words == nil {
			return "_files"
		}
		return "(" + strings.Join(words, " ") + ")"
	}
	var names, cases strings.Builder
	for _, c := range all {
		fmt.Fprintf(&names, "\t\t\t%s\n", quote(c.name+":"+c.help))
		fmt.Fprintf(&cases, "\t%s) _arguments", c.name)
		for _, flag := range c.flags {
			for _, spec := range spellings(flag) {
				value := ""
				if !flag.IsBool() {
					value = ":" + flag.Name + ":" + action(choices(flag.Value))
					spec += map[bool]string{true: "=", false: "+"}[strings.HasPrefix(spec, "--")]
				}
				if flag.IsCumulative() {
					spec = "*" + spec
				}
				fmt.Fprintf(&cases, " \\\n\t\t%s", quote(spec+"["+inBrackets.Replace(flag.Help)+"]"+value))
			}
		}
		if c.files || c.words != nil {
			fmt.Fprintf(&cases, " \\\n\t\t%s", quote("*:argument:"+action(c.words)))
		}
		cases.WriteString(" ;;\n")
	}
	return fmt.Sprintf(zshFrame, names.String(), cases.String())
}

func fishScript(all []completion) string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	var b strings.Builder
	for _, c := range all {
		fmt.Fprintf(&b, "complete -c quench -n __fish_use_subcommand -f -a %s -d %s\n", c.name, quote(c.help))
		within := fmt.Sprintf("complete -c quench -n '__fish_seen_subcommand_from %s'", c.name)
		if !c.files {
			fmt.Fprintf(&b, "%s -f -a %s\n", within, quote(strings.Join(c.words, " ")))
		}
		for _, flag := range c.flags {
			fmt.Fprintf(&b, "%s -l %s -d %s", within, flag.Name, quote(flag.Help))
			if flag.Short != 0 {
				fmt.Fprintf(&b, " -s %c", flag.Short)
			}
			if words := choices(flag.Value); words != nil {
				fmt.Fprintf(&b, " -x -a %s", quote(strings.Join(words, " ")))
			} else if !flag.IsBool() {
				b.WriteString(" -r -F")
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}
