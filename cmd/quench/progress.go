package main

import (
	"fmt"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/quench-mrf/quench/runtime/display"
)

// watchOnTerminal draws a solve's progress: a bar where it has a time limit, and otherwise a spinner.
func watchOnTerminal(limit time.Duration) (update func(display.Progress), end func()) {
	total := limit.Milliseconds()
	if total == 0 {
		total = -1
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetSpinnerChangeInterval(0))
	// A terminal that cannot be drawn on is no reason to stop a solve.
	update = func(p display.Progress) {
		text := fmt.Sprintf("%s  energy %s", display.Seconds(p.Seconds), display.Number(p.Energy))
		if !math.IsInf(p.Bound, -1) {
			text += "  bound " + display.Number(p.Bound)
		}
		bar.Describe(text)
		if elapsed := int64(1000 * p.Seconds); total < 0 || elapsed < total {
			_ = bar.Set64(elapsed)
		}
	}
	return update, func() { erase(bar) }
}

// erase removes a bar, and the ^C that the terminal may have printed behind it.
func erase(bar *progressbar.ProgressBar) {
	_ = bar.Finish()
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", width-1, "")
	}
}
