package main

import "mr"

func main() {
	mr.Describe("Counts how often each word occurs.")
	words := mr.Lines().MapKeys(func(line string, emit func(string, mr.None)) error {
		for word := range mr.Words(line) {
			emit(word, mr.None{})
		}
		return nil
	})
	words.Count().Publish()
}
