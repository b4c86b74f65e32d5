package lsatr

// region is the trust region, as a price for each changed variable. The zero value is the largest region.
type region struct {
	price   float64
	typical float64 // what the last proposal promised for each variable that it changed

	// Since the labeling last changed, a price of tooLow proposed only losses, and one of tooHigh proposed nothing.
	tooLow, tooHigh       float64
	hasTooLow, hasTooHigh bool
	failures              int
}

// adapt sets the next price from the outcome of this one. It returns false once no price is left to try.
func (r *region) adapt(o outcome) bool {
	const (
		growth    = 1.5
		trusted   = 0.25 // the share of its promise that a good approximation delivers
		narrowest = 1.01
		patience  = 24
	)
	if o.changes > 0 {
		r.typical = o.promise / float64(o.changes)
	}
	if o.kept > 0 {
		*r = region{price: r.price, typical: r.typical}
		if o.gain < trusted*o.promise {
			r.price = max(growth*r.price, r.typical/8)
		} else {
			r.price /= growth
		}
		return true
	}
	r.failures++
	if o.changes > 0 {
		r.tooLow, r.hasTooLow = r.price, true
	} else {
		r.tooHigh, r.hasTooHigh = r.price, true
	}
	switch {
	case r.hasTooLow && r.hasTooHigh:
		r.price = (r.tooLow + r.tooHigh) / 2
		return r.tooHigh > narrowest*r.tooLow && r.failures < patience
	case r.hasTooLow:
		// At a price near the promise for each variable, the same proposal no longer pays.
		r.price = max(growth*r.price, r.typical/2)
		return r.price > 0 && r.failures < patience
	case r.failures < 3:
		r.price /= 2 * growth
	default:
		r.price = 0
	}
	return r.tooHigh > 0
}
