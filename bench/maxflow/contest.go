package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/bench/internal/peer"
)

// contest holds the solves of one problem.
type contest struct {
	*options
	problem *problem
	saved   string             // the problem's file for peers
	exact   bool               // whether that file has the model's own capacities
	energy  float64            // our minimum, or NaN
	best    map[string]float64 // each peer's least seconds
}

func (c *contest) timeOurs(name string, threads int) (float64, error) {
	least := math.Inf(1)
	for range c.runs {
		result, err := solveApart(name, threads)
		if err != nil || !result.Proved {
			return least, err
		}
		if !math.IsNaN(c.energy) && result.Energy != c.energy {
			return 0, fmt.Errorf("we proved both %v and %v", c.energy, result.Energy)
		}
		least, c.energy = min(least, result.Seconds), result.Energy
	}
	return least, nil
}

func (c *contest) timePeers(threads int) error {
	for _, program := range peer.MinCutPrograms() {
		if !c.peers.MatchString(program) {
			continue
		}
		if c.saved == "" {
			g, exact := c.problem.forPeers()
			c.saved, c.exact = filepath.Join(c.folder, "problem"), exact
			if err := g.Save(c.saved); err != nil {
				return err
			}
		}
		if err := c.timePeer(program, threads); err != nil {
			return err
		}
	}
	return nil
}

func (c *contest) timePeer(program string, threads int) error {
	name := strings.Split(program, "-")[1]
	for range c.runs {
		// A peer that is far behind another need not finish, or run again.
		lead := c.limit.Seconds()
		for _, seconds := range c.best {
			lead = min(lead, 1.5*seconds)
		}
		seconds, sides, err := peer.MinCut(program, c.saved, threads, int(math.Ceil(lead)))
		if errors.Is(err, peer.ErrDeclined) || errors.Is(err, peer.ErrTooSlow) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.check(sides); err != nil {
			return fmt.Errorf("%s: %w", program, err)
		}
		if c.best[name] == 0 || seconds < c.best[name] {
			c.best[name] = seconds
		}
		if seconds > lead {
			break
		}
	}
	return nil
}

// check scores a peer's cut on our model. It may never beat our minimum, and may miss it only by its rounded capacities.
func (c *contest) check(sides []uint8) error {
	labels := make([]int32, len(sides))
	for v, side := range sides {
		labels[v] = int32(side)
	}
	m := c.problem.instance.MRF()
	if err := m.CheckLabels(labels); err != nil {
		return err
	}
	energy, allowed := m.Energy(labels), 1e-4
	if c.exact {
		allowed = 0
	}
	if gap := (energy - c.energy) / math.Abs(c.energy); gap < -1e-12 || gap > allowed {
		return fmt.Errorf("its cut costs %v, and ours %v", energy, c.energy)
	}
	return nil
}

// ranking returns the peers that have finished, fastest first.
func (c *contest) ranking() []string {
	return slices.SortedFunc(maps.Keys(c.best), func(a, b string) int { return cmp.Compare(c.best[a], c.best[b]) })
}

func (c *contest) describe(peers []string) string {
	var times []string
	for _, name := range peers {
		times = append(times, name+" "+milliseconds(c.best[name]))
	}
	return strings.Join(times, ", ")
}
