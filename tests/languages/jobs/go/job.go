// The conformance suite in Go. tests/languages/conformance.rs says what each case does.
package main

import (
	"errors"
	"flag"
	"fmt"
	"iter"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"mr"
)

var (
	name  = flag.String("case", "", "The name of the case.")
	least = flag.Int("least", 2, "How often a word must occur.")
)

func main() {
	mr.Describe("Runs a case of the conformance suite.", "case")
	declare := map[string]func(){
		"wordcount":       func() { words().Count().Publish() },
		"combine":         func() { words().Combine(sum).Reduce(sum).Publish() },
		"secondary_sort":  secondarySort,
		"two_passes":      func() { amounts().Reduce(countAbove).Publish() },
		"join":            join,
		"driver":          driver,
		"halving":         halving,
		"semicolons":      semicolons,
		"dice":            dice,
		"echo":            echo,
		"stats":           stats,
		"origins":         origins,
		"generate":        generate,
		"documents":       documents,
		"wrong_kind":      func() { words().Aggregate[string]("count").Publish() },
		"emitting_driver": func() { mr.NewOutput[string, mr.None]("notes").Emit("note", mr.None{}) },
	}[*name]
	if declare == nil {
		panic("there is no case " + *name)
	}
	declare()
}

func words() mr.Data[string, int] {
	return mr.Lines().MapKeys(func(line string, emit func(string, int)) error {
		for word := range mr.Words(line) {
			emit(word, 1)
		}
		return nil
	})
}

func sum(key string, values iter.Seq[int], emit func(string, int)) error {
	total := 0
	for value := range values {
		total += value
	}
	emit(key, total)
	return nil
}

func parseAmount(key, text string, emit func(string, int)) error {
	if text == "boom" {
		panic("it went boom")
	}
	amount, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("not a number: " + text)
	}
	emit(key, amount)
	return nil
}

func amounts() mr.Data[string, int] {
	return mr.Input{}.KeyValues().Map(parseAmount)
}

type twoInts struct{ first, second int }

func secondarySort() {
	falling := amounts().Map(func(key string, amount int, emit func(string, mr.Desc[int])) error {
		emit(key, mr.Desc[int]{Value: amount})
		return nil
	})
	falling.SortValues().Sorted().Reduce(func(key string, values iter.Seq[mr.Desc[int]], emit func(string, twoInts)) error {
		place := 0
		for amount := range values {
			place++
			emit(key, twoInts{place, amount.Value})
		}
		return nil
	}).Publish()
}

func countAbove(key string, values iter.Seq[int], emit func(string, twoInts)) error {
	total, count, above := 0, 0, 0
	for value := range values {
		total += value
		count++
	}
	if total < 0 {
		panic("it is in debt")
	}
	for value := range values {
		if value*count > total {
			above++
		}
	}
	emit(key, twoInts{total, above})
	return nil
}

func join() {
	type tagged struct{ side, text string }
	type joined struct{ left, right string }
	tag := func(side string) mr.Data[string, tagged] {
		return mr.Input{Name: side}.KeyValues().Map(func(key, text string, emit func(string, tagged)) error {
			emit(key, tagged{side, text})
			return nil
		})
	}
	tag("left").Union(tag("right")).Reduce(func(key string, values iter.Seq[tagged], emit func(string, joined)) error {
		var lefts []string
		for value := range values {
			if value.side == "left" {
				lefts = append(lefts, value.text)
				continue
			}
			for _, left := range lefts {
				emit(key, joined{left, value.text})
			}
		}
		return nil
	}).Publish()
}

func driver() {
	stopWords := strings.Fields(string(mr.SideFile("stop")))
	stopped := mr.NewOutput[string, mr.None]("stopped")
	counts := mr.Lines().MapKeys(func(line string, emit func(string, mr.None)) error {
		for word := range mr.Words(line) {
			if slices.Contains(stopWords, word) {
				mr.Count("stopped", 1)
				stopped.Emit(word, mr.None{})
			} else {
				mr.Add("halves", 0.5)
				emit(word, mr.None{})
			}
		}
		return nil
	}).Count()
	stoppedCount, halves, most := counts.Counter("stopped"), counts.Total("halves"), 0
	for _, row := range counts.Collect() {
		most = max(most, row.Value)
	}
	fmt.Println("the most is", most)

	type survey struct {
		behind, stopped int
		halves          float64
	}
	common := counts.Map(func(word string, count int, emit func(string, survey)) error {
		if count >= *least {
			emit(word, survey{most - count, stoppedCount, halves})
		}
		return nil
	})
	counts.Release()
	common.Publish()
}

func halving() {
	rows := amounts()
	for more := true; more; more = rows.Counter("large") > 0 {
		earlier := rows
		rows = earlier.Map(func(key string, amount int, emit func(string, int)) error {
			if amount > 3 {
				mr.Count("large", 1)
			}
			emit(key, amount/2)
			return nil
		})
		earlier.Release()
	}
	rows.Publish()
}

func semicolons() {
	in := mr.Input{Settings: map[string]string{"separator": ";"}}
	in.Read[string, int]("csv", "city", "n").Publish()
}

func dice() {
	shared := rand.Int() ^ oldrand.Int()
	mr.Generate(3, func(_ mr.Task, emit func(int, twoInts)) {
		emit(shared, twoInts{rand.Int(), oldrand.Int()})
	}).Publish()
}

func echo() {
	mr.Lines().MapKeys(func(line string, emit func(string, mr.None)) error {
		emit(line, mr.None{})
		return nil
	}).Publish()
}

func stats() {
	type sale struct {
		n     int
		price float64
	}
	type summary struct {
		count, sum     int
		min, max, mean float64
	}
	sales := mr.Input{}.Table[string, sale]("city", "n", "price")
	sales.Aggregate[summary]("count", "sum(0)", "min(1)", "max(1)", "mean(0)").Publish()
}

func origins() {
	initials, seen := mr.NewOutput[string, mr.None]("initial/*"), 0
	mr.Lines().MapKeys(func(line string, emit func(string, int)) error {
		fmt.Println("saw", line)
		seen++
		initials.Folder(line[:1]).Emit(line, mr.None{})
		emit(mr.Origin())
		return nil
	}, func(emit func(string, int)) { emit("lines", seen) }).Publish()
}

func generate() {
	mr.Generate(3, func(task mr.Task, emit func(int, twoInts)) {
		emit(task.Index, twoInts{task.Count, int(mr.Seed())})
	}).Publish()
}

func documents() {
	type document = mr.JSON[map[string]any]
	lines := mr.Input{}.JSONLines[map[string]any]()
	lines.MapKeys(func(line document, emit func([]byte, document)) error {
		emit([]byte{0, 0xff}, line)
		return nil
	}).Publish()
}
