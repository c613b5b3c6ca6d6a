package main

import (
	"strings"

	"mr"
)

func main() {
	mr.Describe("Counts how often each word occurs.")
	words := mr.MapKeys(mr.Lines(), func(line string, emit func(string, mr.None)) error {
		for word := range strings.FieldsSeq(line) {
			emit(word, mr.None{})
		}
		return nil
	})
	words.Count().Publish()
}
