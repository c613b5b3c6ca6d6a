package mr

import (
	"iter"
	"unsafe"
)

// The host hears of progress after this many rows or keys, even if they emit nothing.
const progressInterval = 64

var (
	// Set once a task has found its function.
	running    bool
	currentRow int
)

// Row is a key with its value.
type Row[K, V any] struct {
	Key   K
	Value V
}

// Task says which of its stage's tasks this one is.
type Task struct {
	Index, Count int
	// Seed differs between tasks, and is the same on every attempt of one.
	Seed uint64
}

// CurrentTask is the task that is running.
func CurrentTask() Task {
	var position [2]uint32
	hostPosition(unsafe.Pointer(&position))
	return Task{int(position[0]), int(position[1]), hostTaskSeed()}
}

// Count adds to a counter, which the job's summary shows and [Data.Counter] reads.
func Count(counter string, by int) {
	hostCount(counter, int64(by))
}

// Add adds to a total, which [Data.Total] reads.
func Add(total string, by float64) {
	hostAdd(total, by)
}

// Progress restarts the no-progress timeout. Call it from long work that neither reads nor emits.
func Progress() {
	hostProgress()
}

// Origin is the file of the mapper's row, and where in it the row starts.
func Origin() (file string, offset int) {
	file = receive(
		func(result unsafe.Pointer) { hostOrigin(uint32(currentRow), result) },
		func(origin abiOrigin) string {
			offset = int(origin.offset)
			return string(origin.file.slice())
		})
	return file, offset
}

func readRow[K, V any](rows *batch, index int, s schema, row *Row[K, V]) error {
	if err := rows.read(index*s.width(), s.key, unsafe.Pointer(&row.Key)); err != nil {
		return err
	}
	return rows.read(index*s.width()+len(s.key), s.value, unsafe.Pointer(&row.Value))
}

func nextBatch() batch {
	return receive(hostNextBatch, func(next option[abiBatch]) batch { return next.value.lift() })
}

func mapRows[K, V, K2, V2 any](mapper func(K, V, func(K2, V2)) error, ends []func(func(K2, V2))) {
	s, row := schemaOf[K, V](), new(Row[K, V])
	out, emit := ownOutput[K2, V2]()
	for rows := nextBatch(); rows.spans != nil; rows = nextBatch() {
		for currentRow = range len(rows.spans) / 2 / s.width() {
			err := readRow(&rows, currentRow, s, row)
			if err == nil {
				err = mapper(row.Key, row.Value, emit)
			}
			if err != nil {
				hostReject(uint32(currentRow), printable(err.Error()))
			}
			reportProgress(currentRow)
		}
		// So that the host can tell which input a fault in the output comes from.
		out.flush()
	}
	finish(out, emit, ends)
}

type groups struct {
	keys, values batch
	// Nil past the last.
	sizes      []uint32
	unfinished bool
}

func liftGroups(next option[abiGroups]) groups {
	g := next.value
	return groups{g.keys.lift(), g.values.lift(), g.sizes.slice(), g.unfinished}
}

func nextGroups() groups {
	return receive(hostNextGroups, liftGroups)
}

func reduceGroups[K, V, K2, V2 any](reducer func(K, iter.Seq[V], func(K2, V2)) error, ends []func(func(K2, V2))) {
	s, row := schemaOf[K, V](), new(Row[K, V])
	out, emit := ownOutput[K2, V2]()
	yieldEach := func(values *batch, start, end int, yield func(V) bool) bool {
		for index := start; index < end; index++ {
			must(values.read(index*len(s.value), s.value, unsafe.Pointer(&row.Value)))
			if !yield(row.Value) {
				return false
			}
		}
		return true
	}

	var current groups
	var start, end int
	var unfinished bool
	values := func(yield func(V) bool) {
		more := yieldEach(&current.values, start, end, yield) && unfinished
		for number := uint32(0); more; number++ {
			piece := receive(func(result unsafe.Pointer) { hostMoreValues(number, result) }, liftGroups)
			more = piece.sizes != nil && yieldEach(&piece.values, 0, int(piece.sizes[0]), yield)
		}
	}
	for current = nextGroups(); current.sizes != nil; current = nextGroups() {
		end = 0
		for index, size := range current.sizes {
			start, end = end, end+int(size)
			unfinished = current.unfinished && index+1 == len(current.sizes)
			must(current.keys.read(index*len(s.key), s.key, unsafe.Pointer(&row.Key)))
			if err := reducer(row.Key, values, emit); err != nil {
				panic(failure(err.Error()))
			}
			reportProgress(index)
		}
		// The contract asks this of combiners.
		out.flush()
	}
	finish(out, emit, ends)
}

func finish[K, V any](out *sink, emit func(K, V), ends []func(func(K, V))) {
	for _, end := range ends {
		end(emit)
	}
	out.flush()
}

func reportProgress(done int) {
	if done%progressInterval == progressInterval-1 {
		hostProgress()
	}
}
