package ir

import (
	"fmt"
	"math"
)

// Scalar defines the arithmetic of Check and of the operations from Neg on. A unary one ignores b.
func Scalar(op Op, a, b float64) float64 {
	if op.IsUnary() {
		return unary(op, a)
	}
	if math.IsNaN(a) || math.IsNaN(b) && op != Tidy {
		return math.NaN()
	}
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		if a == 0 || b == 0 {
			return 0
		}
		return a * b
	case Div:
		return a / (b + 0) // adding 0 turns -0 into 0, which the language does not tell apart
	case Mod:
		return flooredMod(a, b)
	case Pow:
		return math.Pow(a+0, b)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Eq:
		return truth(a == b)
	case Ne:
		return truth(a != b)
	case Lt:
		return truth(a < b)
	case Le:
		return truth(a <= b)
	case Quot:
		return math.Floor(a / b)
	case Rem:
		return a - b*math.Floor(a/b)
	case Random:
		return uniform(a, b)
	case Tidy:
		if math.Abs(a) >= b/mildCancellation {
			return a
		}
		return ShortDecimal(a, b)
	case Check:
		if a >= 0 && a < b && a == math.Floor(a) {
			return a
		}
		return math.NaN()
	}
	return bitwise(op, a, b)
}

func unary(op Op, a float64) float64 {
	switch op {
	case Neg:
		return -a
	case Abs:
		return math.Abs(a)
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Log:
		return math.Log(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	case Floor:
		return math.Floor(a)
	case Round:
		return math.Round(a)
	case IsNaN:
		return truth(math.IsNaN(a))
	case Tolerance:
		return tolerance(a)
	case Grain:
		return grain(a)
	}
	panic(fmt.Sprintf("ir: operation %d has no arithmetic", op))
}

// uniform hashes two numbers to one strictly between 0 and 1.
func uniform(a, b float64) float64 {
	const golden = 0x9e3779b97f4a7c15
	bits := mix(mix(math.Float64bits(a+0)+golden) + golden*mix(math.Float64bits(b+0)+golden))
	return (float64(bits>>12) + 0.5) / (1 << 52)
}

// mix is the last step of SplitMix64 (Steele, Lea and Flood).
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// exact is the size below which a float64 holds every whole number.
const exact = 1 << 53

func isSmallWhole(x float64) bool { return math.Abs(x) < exact && x == math.Floor(x) }

func flooredMod(a, b float64) float64 {
	var r float64
	if b != 0 && isSmallWhole(a) && isSmallWhole(b) {
		r = float64(int64(a) % int64(b))
	} else {
		r = math.Mod(a, b)
	}
	if r != 0 && (r < 0) != (b < 0) {
		r += b
	}
	return r
}

func bitwise(op Op, a, b float64) float64 {
	if !isSmallWhole(a) || !isSmallWhole(b) || op >= ShiftLeft && b < 0 {
		return math.NaN()
	}
	switch x, y := int64(a), int64(b); op {
	case BitAnd:
		return float64(x & y)
	case BitOr:
		return float64(x | y)
	case BitClear:
		return float64(x &^ y)
	case ShiftLeft:
		return math.Ldexp(a, int(min(y, 2048)))
	case ShiftRight:
		return float64(x >> y)
	}
	panic(fmt.Sprintf("ir: operation %d has no arithmetic", op))
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Identity returns the value that leaves a fold as it is.
func Identity(fold Op) float64 {
	switch fold {
	case Min:
		return math.Inf(1)
	case Max:
		return math.Inf(-1)
	case Mul:
		return 1
	case Apply:
		return -1
	}
	return 0
}

// IsCost reports whether x may be a cost: it is neither NaN nor -Inf.
func IsCost(x float64) bool { return x >= -math.MaxFloat64 }

// FactsOf returns what is true of all the numbers.
func FactsOf(numbers ...float64) Facts {
	f := Facts{Low: math.Inf(1), High: math.Inf(-1), Whole: true, Safe: true}
	for _, x := range numbers {
		if !(f.Low <= x && x <= f.High) { // which is seldom so, and takes less time than min and max
			f.Low, f.High = min(f.Low, x), max(f.High, x)
		}
		f.Whole = f.Whole && isSmallWhole(x)
	}
	if !(f.Low <= f.High) {
		return Unknown()
	}
	return f
}

// infer returns the facts of an arithmetic operation from those of its arguments.
func infer(op Op, a, b Facts) Facts {
	f := Facts{Whole: a.Whole && b.Whole, Safe: a.Safe && b.Safe}
	switch op {
	case Neg:
		f.Low, f.High = -a.High, -a.Low
	case Abs:
		f.Low, f.High = max(0, a.Low, -a.High), max(-a.Low, a.High)
	case Floor, Round:
		f.Low, f.High, f.Whole = unary(op, a.Low), unary(op, a.High), a.IsFinite()
	case Add:
		f.Low, f.High, f.Safe = a.Low+b.Low, a.High+b.High, f.Safe && (a.IsFinite() || b.IsFinite())
	case Sub:
		f.Low, f.High, f.Safe = a.Low-b.High, a.High-b.Low, f.Safe && (a.IsFinite() || b.IsFinite())
	case Mul:
		p, q, r, s := Scalar(Mul, a.Low, b.Low), Scalar(Mul, a.Low, b.High), Scalar(Mul, a.High, b.Low), Scalar(Mul, a.High, b.High)
		f.Low, f.High = min(p, q, r, s), max(p, q, r, s)
	case Min, Max, Quot:
		f.Low, f.High = Scalar(op, a.Low, b.Low), Scalar(op, a.High, b.High)
	case Mod, Rem:
		if !f.Whole || b.Low < 1 {
			return Unknown()
		}
		f.High = b.High - 1
	case Random:
		f.High, f.Whole = 1, false
	case Tolerance:
		return Facts{High: precision * min(max(a.High, 0), math.MaxFloat64), Safe: true}
	case Grain:
		return Facts{High: math.Inf(1), Safe: true}
	case Tidy:
		return Facts{Low: math.Floor(a.Low), High: math.Ceil(a.High), Whole: a.Whole, Safe: a.Safe}
	case Check:
		f.High, f.Whole, f.Safe = max(math.Ceil(b.High)-1, 0), true, false
	case Eq, Ne, Lt, Le, IsNaN:
		f.High, f.Whole, f.Safe = 1, true, f.Safe || op == IsNaN
	default:
		return Unknown()
	}
	if !(f.Low <= f.High) {
		return Unknown()
	}
	f.Whole = f.Whole && f.Low > -exact && f.High < exact
	return f
}
