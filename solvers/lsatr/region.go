package lsatr

// region is the trust region, as a price for each changed variable. The zero value is the largest region.
type region struct {
	price   float64
	typical float64 // what the last proposal promised for each variable that it changed

	// Since the labeling last changed, a price of bold proposed only losses, and one of timid proposed nothing.
	bold, timid       float64
	hasBold, hasTimid bool
	failures          int
}

// adapt sets the next price from the outcome of this one. It returns false once no price is left to try.
func (r *region) adapt(changes, kept int, gain, promise float64) bool {
	const (
		growth    = 1.5
		trusted   = 0.25 // the share of its promise that a good approximation delivers
		narrowest = 1.01
		patience  = 24
	)
	if changes > 0 {
		r.typical = promise / float64(changes)
	}
	if kept > 0 {
		*r = region{price: r.price, typical: r.typical}
		if gain < trusted*promise {
			r.price = max(growth*r.price, r.typical/8)
		} else {
			r.price /= growth
		}
		return true
	}
	r.failures++
	if changes > 0 {
		r.bold, r.hasBold = r.price, true
	} else {
		r.timid, r.hasTimid = r.price, true
	}
	switch {
	case r.hasBold && r.hasTimid:
		r.price = (r.bold + r.timid) / 2
		return r.timid > narrowest*r.bold && r.failures < patience
	case r.hasBold:
		// At a price near the promise for each variable, the same proposal no longer pays.
		r.price = max(growth*r.price, r.typical/2)
		return r.price > 0 && r.failures < patience
	case r.failures < 3:
		r.price /= 2 * growth
	default:
		r.price = 0
	}
	return r.timid > 0
}
