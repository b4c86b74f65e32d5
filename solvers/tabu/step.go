package tabu

import "math"

// option caches a member's best moves, until something near it moves or a ban ends.
type option struct {
	validUntil       int
	free, banned     float64 // the change of the best move of each kind
	toFree, toBanned int32
	bans             []ban
}

// ban keeps a variable from a label that it has just left.
type ban struct {
	label int32
	until int
}

func (o *option) isBanned(label int32, clock int) bool {
	for _, b := range o.bans {
		if b.label == label && b.until > clock {
			return true
		}
	}
	return false
}

// candidate is a move of one member, or an exchange with another.
type candidate struct {
	change        float64
	member, label int32
	other         int32 // -1 for a single move
}

// step makes the best move that is not banned, or a banned one that beats the best. It reports whether there was any.
func (s *walker) step(best score) bool {
	f := &s.focus
	f.clock++
	aspiration := best.change - s.state.Change() - s.margin()
	chosen := candidate{change: math.Inf(1), other: -1}
	// Starting anywhere breaks ties at random.
	for left, i := len(f.options), s.Rng.IntN(len(f.options)); left > 0; left, i = left-1, i+1 {
		if i == len(f.options) {
			i = 0
		}
		o := &f.options[i]
		if o.validUntil <= f.clock {
			s.refresh(o, f.members[i])
		}
		if o.free < chosen.change {
			chosen.change, chosen.member, chosen.label = o.free, int32(i), o.toFree
		}
		if o.banned < aspiration && o.banned < chosen.change {
			chosen.change, chosen.member, chosen.label = o.banned, int32(i), o.toBanned
		}
	}
	s.work += int64(30 + len(f.options))
	if chosen = s.bestExchange(chosen, aspiration); math.IsInf(chosen.change, 1) {
		return false
	}
	left := s.state.Labels()[f.members[chosen.member]]
	s.moveAndBan(chosen.member, chosen.label)
	if chosen.other >= 0 {
		s.moveAndBan(chosen.other, left)
	}
	return true
}

func (s *walker) refresh(o *option, v int32) {
	clock, live := s.focus.clock, o.bans[:0]
	o.validUntil = math.MaxInt
	for _, b := range o.bans {
		if b.until > clock {
			live, o.validUntil = append(live, b), min(o.validUntil, b.until)
		}
	}
	o.bans = live
	labels, costs, current := s.state.Options(v)
	free, banned := math.Inf(1), math.Inf(1)
	for i, cost := range costs {
		switch {
		case cost >= free || i == current:
		case !o.isBanned(labels[i], clock):
			free, o.toFree = cost, labels[i]
		case cost < banned:
			banned, o.toBanned = cost, labels[i]
		}
	}
	o.free, o.banned = free-costs[current], banned-costs[current]
	s.work += 5
}

// bestExchange returns the better of a move and the best exchange. One is banned only if both its halves are.
func (s *walker) bestExchange(chosen candidate, aspiration float64) candidate {
	f, labels := &s.focus, s.state.Labels()
	for i := range f.exchanges {
		x := &f.exchanges[i]
		a, b := labels[x.First], labels[x.Second]
		if a == b {
			continue
		}
		change := s.state.ExchangeDelta(&x.Pair)
		if change < chosen.change && (change < aspiration || !f.options[x.firstSlot].isBanned(b, f.clock) || !f.options[x.secondSlot].isBanned(a, f.clock)) {
			chosen = candidate{change: change, member: x.firstSlot, label: b, other: x.secondSlot}
		}
	}
	s.work += int64(20 * len(f.exchanges))
	return chosen
}

func (s *walker) moveAndBan(member, label int32) {
	f := &s.focus
	v, o := f.members[member], &f.options[member]
	o.bans = append(o.bans, ban{s.state.Labels()[v], f.clock + s.tenure()})
	o.validUntil = 0
	s.move(v, label)
	if len(s.problem.Places(v)) > 0 {
		s.expireCliques(v)
	}
	for _, arc := range s.problem.Arcs(v) {
		if slot := f.slot[arc.To]; slot >= 0 {
			f.options[slot].validUntil = 0
		}
	}
}

func (s *walker) expireCliques(v int32) {
	f := &s.focus
	for _, place := range s.problem.Places(v) {
		members := s.Model.Members(place.Clique)
		if len(members) > len(f.members) {
			members = f.members
		}
		for _, u := range members {
			if slot := f.slot[u]; slot >= 0 {
				f.options[slot].validUntil = 0
			}
		}
	}
}

// tenure returns how long a ban lasts: longer where there are more moves to wander among.
func (s *walker) tenure() int {
	n := len(s.focus.members)
	if s.Model.IsBinary() {
		return 2 + s.Rng.IntN(min(n/2, 10)+n/20+1) + n/100
	}
	least := min(n, 10)
	return 1 + least + s.Rng.IntN(3*least)
}
