// Words counts words: as the mapper it prints each with 1, and otherwise it adds up each key's
// numbers.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
)

func main() {
	lines, out := bufio.NewScanner(os.Stdin), bufio.NewWriter(os.Stdout)
	if os.Args[0] == "map" {
		for lines.Scan() {
			for word := range strings.FieldsSeq(lines.Text()) {
				out.WriteString(word + "\t1\n")
			}
		}
	} else {
		addUp(lines, out)
	}
	check(lines.Err())
	check(out.Flush())
}

func addUp(lines *bufio.Scanner, out *bufio.Writer) {
	word, sum := "", 0
	for lines.Scan() {
		key, value, _ := strings.Cut(lines.Text(), "\t")
		if key != word && sum > 0 {
			fmt.Fprintf(out, "%s\t%d\n", word, sum)
			sum = 0
		}
		number, err := strconv.Atoi(value)
		check(err)
		word, sum = key, sum+number
	}
	if sum > 0 {
		fmt.Fprintf(out, "%s\t%d\n", word, sum)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
