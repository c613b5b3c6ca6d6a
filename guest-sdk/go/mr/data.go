package mr

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unsafe"
)

// Data is rows with keys of type K and values of type V. Each is a string, []byte, int, int64,
// float64, [JSON], [None], or a struct of those.
//
// A step maps, then combines or aggregates, then reduces. [Data.Map] starts a step. The other
// methods extend it where that order allows, and otherwise start the next one.
type Data[K, V any] struct{ draft *draft }

// Map starts a step that calls mapper for each row. If it returns an error, that row is a bad
// row. Each end is called after a task's last row.
func (d Data[K, V]) Map[K2, V2 any](
	mapper func(key K, value V, emit func(K2, V2)) error, end ...func(emit func(K2, V2)),
) Data[K2, V2] {
	from := d.draft.read()
	return Data[K2, V2]{reading(from, entryOf(func() { mapRows(mapper, end) }), schemaOf[K2, V2]())}
}

// MapKeys is [Data.Map] for a mapper that needs no value, such as one of lines.
func (d Data[K, V]) MapKeys[K2, V2 any](
	mapper func(key K, emit func(K2, V2)) error, end ...func(emit func(K2, V2)),
) Data[K2, V2] {
	return d.Map(func(key K, _ V, emit func(K2, V2)) error { return mapper(key, emit) }, end...)
}

// Generate starts a step that has no input, and calls mapper once in each of its tasks.
// 0 tasks asks for one for each slot.
func Generate[K, V any](tasks int, mapper func(task Task, emit func(K, V))) Data[K, V] {
	entry := entryOf(func() {
		out, emit := ownOutput[K, V]()
		mapper(CurrentTask(), emit)
		out.flush()
	})
	nothing := func(step handle, entry string) { hostMapNothing(step, tasks > 0, uint32(tasks), entry) }
	return Data[K, V]{reading(nothing, entry, schemaOf[K, V]())}
}

// Reduce calls reducer for each key. Its values are streamed, and can be ranged over again until
// it returns. If it returns an error, the job fails. Each end is called after a task's last key.
func (d Data[K, V]) Reduce[K2, V2 any](
	reducer func(key K, values iter.Seq[V], emit func(K2, V2)) error, end ...func(emit func(K2, V2)),
) Data[K2, V2] {
	entry, emits := entryOf(func() { reduceGroups(reducer, end) }), schemaOf[K2, V2]()
	next := d.draft.grow(folded, reduced, func(step handle) {
		key, value := emits.lend()
		hostReduce(step, entry, key.address, key.length, value.address, value.length)
	})
	next.output = emits
	return Data[K2, V2]{next}
}

// Combine shrinks some of a key's values before they are shuffled. combiner runs any number of
// times, zero included, and must emit the key that it was given.
func (d Data[K, V]) Combine(combiner func(key K, values iter.Seq[V], emit func(K, V)) error) Data[K, V] {
	entry := entryOf(func() { reduceGroups(combiner, nil) })
	return Data[K, V]{d.draft.grow(configured, folded, func(step handle) { hostCombine(step, entry) })}
}

// Aggregate folds each key's values natively into an R, which has a field for each fold:
// "count", and "sum(F)", "min(F)", "max(F)", "mean(F)", "first(F)" of value field F, from 0.
func (d Data[K, V]) Aggregate[R any](folds ...string) Data[K, R] {
	next := d.draft.grow(configured, folded, func(step handle) {
		list := lendStrings(folds)
		hostAggregate(step, list.address, list.length)
	})
	gives := make(layout, len(folds))
	for at, fold := range folds {
		gives[at] = fieldOfFold(fold, next.output.value)
	}
	next.output = schemaOf[K, R]()
	if wanted := next.output.value.kinds(); !slices.Equal(gives.kinds(), wanted) {
		panic(fmt.Sprintf("the folds %v give %v, not %v", folds, gives.kinds(), wanted))
	}
	return Data[K, R]{next}
}

func fieldOfFold(fold string, value layout) field {
	if fold == "count" {
		return field{kind: intKind}
	}
	operation, argument, _ := strings.Cut(fold, "(")
	var index uint
	if _, err := fmt.Sscanf(argument, "%d)", &index); err != nil || index >= uint(len(value)) {
		panic(fmt.Sprintf(`%q is neither "count" nor like "sum(0)" for one of %d value fields`, fold, len(value)))
	}
	if operation == "mean" {
		return field{kind: floatKind}
	}
	return value[index]
}

// Count gives how many rows each key has.
func (d Data[K, V]) Count() Data[K, int] { return d.Aggregate[int]("count") }

// Sum gives the sum of each key's values, which are single numbers.
func (d Data[K, V]) Sum() Data[K, V] { return d.Aggregate[V]("sum(0)") }

// Distinct gives each key once.
func (d Data[K, V]) Distinct() Data[K, None] { return d.Aggregate[None]() }

// Union gives the rows of both. Unless values are sorted, those of d reach a reducer first.
func (d Data[K, V]) Union(other Data[K, V]) Data[K, V] {
	return Data[K, V]{d.draft.grow(mapping, mapping, other.draft.grow(mapping, mapping).calls...)}
}

// Sorted puts the keys in order across all reducers, not only within each.
func (d Data[K, V]) Sorted() Data[K, V] { return d.set(folded, "partition-by", "range") }

// SortValues puts each key's values in order. Otherwise they come in the order of the input.
func (d Data[K, V]) SortValues() Data[K, V] { return d.set(folded, "sort-values", "true") }

// Set sets what --set sets, such as "reducers" or "name". The user's flags win.
func (d Data[K, V]) Set(setting string, value any) Data[K, V] {
	return d.set(reduced, setting, fmt.Sprint(value))
}

func (d Data[K, V]) set(limit stage, setting, value string) Data[K, V] {
	return Data[K, V]{d.draft.grow(limit, configured, func(step handle) { hostSet(step, setting, value) })}
}

// Publish makes these rows the job's result. columns names their fields.
func (d Data[K, V]) Publish(columns ...string) { d.PublishAs("", columns...) }

// PublishAs makes these rows a subfolder of the job's result.
func (d Data[K, V]) PublishAs(name string, columns ...string) {
	step := d.draft.seal()
	// A step that may have run cannot change, and a step has one destination: publish a copy.
	if step.sealedAt != asked || step.published {
		step = reading(d.draft.read(), "", d.draft.output).seal()
	}
	step.published = true
	names := lendStrings(columns)
	hostPublish(step.handle, name != "", name, names.address, names.length)
}

// Run ends the step here, so that it runs even if nothing reads it, and can be used twice.
func (d Data[K, V]) Run() Data[K, V] {
	d.draft.seal()
	return d
}

// Release frees the rows once their readers have finished. Call it in long loops.
func (d Data[K, V]) Release() {
	d.draft.seal().release()
	d.draft.taken = true
}

// Counter waits for the step, and gives what its tasks passed to [Count].
func (d Data[K, V]) Counter(name string) int { return int(hostCounter(d.draft.finished(), name)) }

// Total waits for the step, and gives what its tasks passed to [Add].
func (d Data[K, V]) Total(name string) float64 { return hostTotal(d.draft.finished(), name) }

// Collect waits for the step, and gives all its rows. It is for small results.
func (d Data[K, V]) Collect() []Row[K, V] {
	step, s := d.draft.finished(), d.draft.output
	all := receive(func(result unsafe.Pointer) { hostCollect(step, result) }, abiBatch.lift)
	rows := make([]Row[K, V], len(all.spans)/2/s.width())
	for index := range rows {
		must(readRow(&all, index, s, &rows[index]))
	}
	return rows
}
