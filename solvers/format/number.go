package format

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Numbers from text. Plain decimals take a short path (Clinger, "How to read floating point numbers accurately"),
// and strconv reads the rest. Every text here ends in a space, so a scan needs no other end.

func isSpace(c byte) bool { return c <= ' ' }

// decimal is ±digits × 10^exponent.
type decimal struct {
	digits   uint64
	exponent int
	negative bool
}

// scanDecimal reads the word at text[i:], and returns where it ends. It is plain if d holds it exactly.
func scanDecimal(text []byte, i int) (d decimal, end int, plain bool) {
	if d.negative = text[i] == '-'; d.negative || text[i] == '+' {
		i++
	}
	start := i
	for ; text[i]-'0' <= 9; i++ {
		d.digits = 10*d.digits + uint64(text[i]-'0')
	}
	count := i - start
	if text[i] == '.' {
		i++
		start = i
		for ; text[i]-'0' <= 9; i++ {
			d.digits = 10*d.digits + uint64(text[i]-'0')
		}
		d.exponent = start - i
		count += i - start
	}
	const mostDigits = 19 // that cannot overflow
	plain = 0 < count && count <= mostDigits
	if text[i]|0x20 == 'e' {
		i++
		sign, power := 1, 0
		if text[i] == '-' {
			sign = -1
		}
		if text[i] == '-' || text[i] == '+' {
			i++
		}
		for start = i; text[i]-'0' <= 9; i++ {
			power = 10*power + int(text[i]-'0')
		}
		d.exponent += sign * power
		plain = plain && start < i && i-start <= 4
	}
	for ; !isSpace(text[i]); i++ {
		plain = false
	}
	return d, i, plain
}

var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scale returns the magnitude of d, which is correctly rounded if its digits fit in 53 bits. It fails on a large exponent.
func (d decimal) scale() (float64, bool) {
	if uint(-d.exponent) < uint(len(exactPowers)) {
		return float64(d.digits) / exactPowers[-d.exponent], true
	}
	if uint(d.exponent) < uint(len(exactPowers)) {
		return float64(d.digits) * exactPowers[d.exponent], true
	}
	return 0, false
}

// scanNumber reads the word at text[i:] as a number, which may be infinite. Anything else gives NaN.
func scanNumber(text []byte, i int) (value float64, end int) {
	d, end, plain := scanDecimal(text, i)
	if value, ok := d.scale(); ok && plain && d.digits < 1<<53 {
		if d.negative {
			value = -value
		}
		return value, end
	}
	return parseNumber(text[i:end]), end
}

func parseNumber(word []byte) float64 {
	value, err := strconv.ParseFloat(string(word), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) { // too large is infinite
		return math.NaN()
	}
	return value
}

// scanLogCost reads a logarithm, and returns minus it.
func scanLogCost(text []byte, i int) (cost float64, end int) {
	value, end := scanNumber(text, i)
	return 0 - value, end
}

// scanProbabilityCost reads a probability, and returns minus its logarithm. A negative number gives NaN.
// It also reads what lies outside the range of a float64, as programs with long doubles write it.
func scanProbabilityCost(text []byte, i int) (cost float64, end int) {
	d, end, plain := scanDecimal(text, i)
	if value, ok := d.scale(); ok && plain && !d.negative {
		return 0 - math.Log(value), end
	}
	const leastNormal = 0x1p-1022
	if value := parseNumber(text[i:end]); leastNormal <= value && value <= math.MaxFloat64 {
		return 0 - math.Log(value), end
	}
	const longestWord = 5000 // a long double without an exponent
	if end-i > longestWord {
		return math.NaN(), end
	}
	wide, _, err := big.ParseFloat(string(text[i:end]), 10, 64, big.ToNearestEven)
	if err != nil {
		return math.NaN(), end
	}
	exponent := wide.MantExp(wide)
	fraction, _ := wide.Float64()
	return -math.Log(fraction) - float64(exponent)*math.Ln2, end
}

// countWords looks at eight bytes at a time.
func countWords(text []byte) int {
	const each = 0x0101010101010101
	count, previous := 0, uint64(0) // the top bit of a byte is set inside a word
	for ; len(text) >= 8; text = text[8:] {
		x := binary.LittleEndian.Uint64(text)
		inside := (x&(0x7f*each) + (0x7f-' ')*each | x) & (0x80 * each)
		count += bits.OnesCount64(inside &^ (inside<<8 | previous))
		previous = inside >> 56
	}
	for _, c := range text {
		if isSpace(c) {
			previous = 0
		} else if previous == 0 {
			count, previous = count+1, 1
		}
	}
	return count
}
