package mr

import "iter"

// Words splits at ASCII whitespace only, where [strings.Fields] takes Unicode's too.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for at := 0; at <= len(text); at++ {
			if at < len(text) && text[at] != ' ' && text[at]-'\t' > '\r'-'\t' {
				continue
			}
			if start < at && !yield(text[start:at]) {
				return
			}
			start = at + 1
		}
	}
}
