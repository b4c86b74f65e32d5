package mrf

import (
	"errors"
	"math"
	"slices"
)

// AddPotential adds a potential that cliques may share, and returns its index. It keeps the potential's slices.
func (b *Builder) AddPotential(p Potential) int32 {
	if p.kind() == nil {
		b.fail("potential %q is of kind %d, which does not exist", p.Name, p.Kind)
		return -1
	}
	facts, err := p.kind().check(&p)
	if err != nil {
		b.fail("potential %q %v", p.Name, err)
	}
	p.watchCosts()
	b.model.hasInf = b.model.hasInf || facts.hasInf
	b.model.potentials, b.checked = append(b.model.potentials, p), append(b.checked, facts)
	return int32(len(b.checked) - 1)
}

// AddLabelMap adds a label map that clique members may share, and returns its index. It keeps the map's slices.
func (b *Builder) AddLabelMap(labelMap LabelMap) int32 {
	if labelMap.Amount != nil && len(labelMap.Amount) != len(labelMap.Bin) || !allFinite(labelMap.Amount) {
		b.fail("a label map needs one finite amount for each of its %d labels", len(labelMap.Bin))
	}
	b.model.labelMaps = append(b.model.labelMaps, labelMap)
	return int32(len(b.model.labelMaps) - 1)
}

// AddFactor adds a table over any variables, the last running fastest. It keeps the values.
func (b *Builder) AddFactor(scope []int32, values []float64) {
	dims := make([]int32, len(scope))
	for i, v := range scope {
		if !b.checkVariable(v) {
			return
		}
		dims[i] = b.model.counts[v]
	}
	switch {
	case len(scope) == 1:
		b.AddUnary(scope[0], values)
	case len(scope) == 2:
		b.AddEdge(scope[0], scope[1], b.AdoptTable(dims[0], dims[1], values), 1)
	default:
		b.AddClique(Clique{Members: scope, Weight: 1, Potential: b.AddPotential(Potential{Dims: dims, Values: values})})
	}
}

// AddClique adds a clique. A Tabulated one may repeat members or have fewer than three: it is stored in its simplest form.
func (b *Builder) AddClique(c Clique) {
	if c.Weight == 0 || b.err != nil || !b.checkClique(&c) {
		return
	}
	p := &b.model.potentials[c.Potential]
	switch {
	case math.IsInf(c.Weight, 1):
		c.Weight, c.Potential = 1, b.AddPotential(p.kind().hardened(p))
		b.AddClique(c)
	case p.IsTable() && len(c.Members) < 3:
		b.addLowOrder(c, p)
	case p.IsTable() && hasRepeats(c.Members):
		members, merged := mergeRepeats(c.Members, p)
		b.AddClique(Clique{Members: members, Weight: c.Weight, Potential: b.AddPotential(merged)})
	default:
		b.model.cliques.add(c)
	}
}

func (b *Builder) addLowOrder(c Clique, p *Potential) {
	switch len(c.Members) {
	case 0:
		b.AddConstant(c.Weight * p.Values[0])
	case 1:
		costs := b.Unary(c.Members[0])
		for label, cost := range p.Values {
			costs[label] += c.Weight * cost
		}
	default:
		facts := &b.checked[c.Potential]
		if facts.asPairwise == 0 {
			facts.asPairwise = 1 + b.AdoptTable(p.Dims[0], p.Dims[1], p.Values)
			if p.Name != "" {
				b.NameTable(facts.asPairwise-1, p.Name)
			}
		}
		b.AddEdge(c.Members[0], c.Members[1], facts.asPairwise-1, c.Weight)
	}
}

func (b *Builder) checkClique(c *Clique) bool {
	m := &b.model
	if uint(c.Potential) >= uint(len(m.potentials)) {
		b.fail("there is no potential %d: the model has %d", c.Potential, len(m.potentials))
		return false
	}
	p, facts := &m.potentials[c.Potential], b.checked[c.Potential]
	switch n := len(c.Members); {
	case len(m.cliques.members)+n > MaxMembers:
		b.fail("the cliques have over %d members in all", MaxMembers)
	case math.IsNaN(c.Weight) || math.IsInf(c.Weight, -1) || c.Weight < 0 && facts.hasInf:
		b.fail("the weight %v makes a cost of potential %q NaN or -inf", c.Weight, p.Name)
	case p.IsTable() && (n != len(p.Dims) || c.Scales != nil || c.Maps != nil || c.Offsets != nil):
		b.fail("potential %q takes %d members, with no scales, maps or offsets", p.Name, len(p.Dims))
	case c.Scales != nil && len(c.Scales) != n || c.Maps != nil && len(c.Maps) != n || c.Offsets != nil && len(c.Offsets) != len(p.Curves):
		b.fail("a clique of potential %q needs one scale and one map for each member, and one offset for each curve", p.Name)
	case !allFinite(c.Scales) || !allFinite(c.Offsets):
		b.fail("a clique of potential %q has a scale or an offset that is not finite", p.Name)
	case facts.wholeSums && (!allCounts(c.Scales) || !allCounts(c.Offsets)):
		b.fail("potential %q has a tabulated curve, so its scales and offsets must be whole and not negative", p.Name)
	}
	for position := 0; position < len(c.Members) && b.err == nil; position++ {
		b.checkMember(c, position, p, facts.wholeSums)
	}
	return b.err == nil
}

func (b *Builder) checkMember(c *Clique, position int, p *Potential, wholeSums bool) {
	m, v := &b.model, c.Members[position]
	switch {
	case !b.checkVariable(v):
	case p.IsTable() && p.Dims[position] != m.counts[v]:
		b.fail("%s has %d labels, but axis %d of potential %q has %d", m.VariableName(v), m.counts[v], position+1, p.Name, p.Dims[position])
	case c.Maps == nil:
	case uint(c.Maps[position]) >= uint(len(m.labelMaps)) || len(m.labelMaps[c.Maps[position]].Bin) != int(m.counts[v]):
		b.fail("label map %d does not fit the %d labels of %s", c.Maps[position], m.counts[v], m.VariableName(v))
	case wholeSums && !allCounts(m.labelMaps[c.Maps[position]].Amount):
		b.fail("potential %q has a tabulated curve, so the amounts of its label maps must be whole and not negative", p.Name)
	}
}

// checkCosts reports whether costs hold +Inf, and refuses them if they are not all costs once they are scaled.
func checkCosts(costs []float64, scale float64) (hasInf bool, err error) {
	hasInf, invalid := scanCosts(costs)
	if invalid >= 0 || hasInf && scale < 0 || math.IsNaN(scale) || math.IsInf(scale, 0) {
		return hasInf, errors.New("has a cost that is NaN or -inf, or a scale that is not finite")
	}
	return hasInf, nil
}

func allFinite(numbers []float64) bool {
	hasInf, invalid := scanCosts(numbers)
	return !hasInf && invalid < 0
}

func allCounts(numbers []float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return x < 0 || x != math.Floor(x) })
}
