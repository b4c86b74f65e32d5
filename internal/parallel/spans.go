package parallel

// Spans cuts 0..n-1 into runs of the given length, the last one shorter, and calls do(from, to) for each as a job of For.
func Spans(threads, n, length int, do func(from, to int)) {
	if n <= length {
		do(0, n)
		return
	}
	For(threads, (n+length-1)/length, func(_, job int) { do(job*length, min(n, (job+1)*length)) })
}
