package mr

import (
	"strings"
	"unsafe"
)

const flushSize = 256 << 10

// sink holds rows on their way to the host.
type sink struct {
	batch
	// Empty for the step's own output.
	name  string
	width int
}

// encoder keeps a row on the heap, where taking its address costs no allocation.
type encoder[K, V any] struct {
	schema
	row Row[K, V]
}

func (e *encoder[K, V]) write(to *sink, key K, value V) {
	e.row = Row[K, V]{key, value}
	to.write(e.key, unsafe.Pointer(&e.row.Key))
	to.write(e.value, unsafe.Pointer(&e.row.Value))
}

func (s *sink) size() int {
	return len(s.bytes) + 4*len(s.spans)
}

func (s *sink) flush() {
	if len(s.spans) > 0 {
		hostEmit(s.name != "", s.name, unsafe.SliceData(s.bytes), uint32(len(s.bytes)),
			&s.spans[0], uint32(len(s.spans)), uint32(s.width))
	}
	s.bytes, s.spans = s.bytes[:0], s.spans[:0]
}

// ownOutput is where a task's function emits to.
func ownOutput[K, V any]() (*sink, func(K, V)) {
	rows := &encoder[K, V]{schema: schemaOf[K, V]()}
	out := &sink{width: rows.width()}
	return out, func(key K, value V) {
		if rows.write(out, key, value); out.size() >= flushSize {
			out.flush()
		}
	}
}

// Output is a subfolder of the result that any mapper or reducer may emit to.
type Output[K, V any] struct {
	name string
	rows *encoder[K, V]
}

// NewOutput declares an output. columns names its fields. A name like "day/*" stands for
// subfolders that are named with [Output.Folder].
func NewOutput[K, V any](name string, columns ...string) Output[K, V] {
	rows := &encoder[K, V]{schema: schemaOf[K, V]()}
	key, value := rows.lend()
	names := lendStrings(columns)
	hostOutput(name, key.address, key.length, value.address, value.length, names.address, names.length)
	return Output[K, V]{name, rows}
}

// Folder is the output that has folder in place of the star.
func (o Output[K, V]) Folder(folder string) Output[K, V] {
	parent, hasStar := strings.CutSuffix(o.name, "*")
	if !hasStar {
		panic(`Folder needs an output that is named like "day/*"`)
	}
	return Output[K, V]{parent + folder, o.rows}
}

// Emit adds a row to the output.
func (o Output[K, V]) Emit(key K, value V) {
	if !running {
		panic("only a mapper or reducer can emit")
	}
	out := named[o.name]
	if out == nil {
		out = &sink{name: o.name, width: o.rows.width()}
		named[o.name] = out
		namedSize += len(o.name) + int(unsafe.Sizeof(*out))
	}
	namedSize -= out.size()
	o.rows.write(out, key, value)
	if namedSize += out.size(); namedSize >= 4*flushSize {
		flushNamed()
	}
}

// All named outputs share one budget, so that memory does not grow with the number of names.
var (
	named     = map[string]*sink{}
	namedSize int
)

func flushNamed() {
	for _, out := range named {
		out.flush()
	}
	clear(named)
	namedSize = 0
}
