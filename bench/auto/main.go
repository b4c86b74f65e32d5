// Command auto times `quench solve` beside toulbar2, and beside MQLib where that is on the PATH, on public models.
// Every side is a whole process, so starting and loading count. A peer's energies are recomputed from its labelings.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/quench-mrf/quench/bench/internal/index"
)

var (
	dataDir  = flag.String("data", "../shared/data", "the folder of public models")
	full     = flag.Bool("full", false, "every model for 10 s, not one of each family for 1 s; takes about an hour")
	families = flag.String("families", "", "only these folders, separated by commas")
	each     = flag.Int("each", 1, "models of each family, evenly spread; 0 means all")
	budget   = flag.Duration("time", time.Second, "the time of each run")
	ownTime  = flag.Duration("own-time", 0, "a shorter time for quench alone")
	solver   = flag.String("solver", "auto", "the solver's text")
	seed     = flag.Int("seed", 0, "quench's seed")
	peerDir  = flag.String("peers", "", "a folder that keeps the peers' runs, and gives them back to later runs")
	noPeers  = flag.Bool("alone", false, "run no peer")
	earlier  = flag.String("earlier", "", "compare with this earlier build of quench, and with no peer")
	verbose  = flag.Bool("v", false, "print a line for each model")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *full {
		*each, *budget = 0, 10*time.Second
	}
	if *ownTime == 0 {
		*ownTime = *budget
	}
	if err := run(); errors.Is(err, fs.ErrNotExist) {
		fmt.Println("auto: skipped:", err)
	} else if err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var only []string
	if *families != "" {
		only = strings.Split(*families, ",")
	}
	entries, err := index.Read(*dataDir, only...)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "quench-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "quench")
	if output, err := exec.Command("go", "build", "-o", binary, "github.com/quench-mrf/quench/cmd/quench").CombinedOutput(); err != nil {
		return fmt.Errorf("building quench: %s", output)
	}
	if *earlier != "" {
		return compareWithEarlier(index.ByFamily(entries, *each), binary)
	}
	var report report
	for _, family := range index.ByFamily(entries, *each) {
		var contests []contest
		for _, entry := range family {
			c, err := hold(entry, binary, scratch)
			if err != nil {
				log.Printf("%s/%s: left out: %v", entry.Family, entry.Name, err)
				continue
			}
			if contests = append(contests, c); *verbose {
				fmt.Println(c)
			}
		}
		report.add(family[0].Family, contests)
	}
	report.print()
	return nil
}
