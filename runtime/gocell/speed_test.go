package gocell

import "testing"

func BenchmarkNewAndFirstCell(b *testing.B) {
	for b.Loop() {
		newNotebook(b).run(`fmt.Println("hello")`)
	}
}

func BenchmarkCell(b *testing.B) {
	for _, c := range []struct{ name, setUp, cell string }{
		{"trivial", "", "1 + 1"},
		{"define", "", "x := 1"},
		{"declarations", "", "type P struct{ X int }\nfunc (p P) M() int { return p.X }\nP{1}.M()"},
		{"loop of 1e5", "a := make([]float64, 1e5)", "s := 0.0\nfor i := 0; i < len(a); i++ { s += a[i] * 2 }"},
		{"grid of 1e5", "a := make([][]float64, 316)\nfor i := range a { a[i] = make([]float64, 316) }",
			"for y := range a { for x := range a[y] { a[y][x] = math.Sqrt(float64(x*x + y*y)) } }"},
		{"1e5 calls", "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }", "fib(23)"},
		{"1e5 map updates", "m := map[int]int{}", "for i := range 100000 { m[i%100]++ }"},
		{"1e5 library calls", "r := rand.New(rand.NewSource(1))", "for range 100000 { r.Float64() }"},
		{"1e5 interface calls", "type I interface{ M() int }\ntype T int\nfunc (t T) M() int { return 1 }\nvar v I = T(1)", "for range 100000 { v.M() }"},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := newNotebook(b)
			n.run(c.setUp)
			for b.Loop() {
				n.run(c.cell)
			}
		})
	}
}
