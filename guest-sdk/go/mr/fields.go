package mr

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"fmt"
	"reflect"
	"unsafe"
)

// None is a key or a value with no fields.
type None struct{}

// Desc sorts its Value in descending order, as the tag `mr:"desc"` does a struct's field.
type Desc[T any] struct {
	Value T `mr:"desc"`
}

// JSON holds whatever encoding/json can, in one field, as the tag `mr:"json"` does.
// A number in an `any` is a [json.Number], since a float64 would round long ids.
type JSON[T any] struct {
	Value T `mr:"json"`
}

type kind uint8

const (
	textKind kind = iota
	bytesKind
	intKind
	floatKind
	jsonKind
)

type field struct {
	kind       kind
	descending bool
	// Where it lies in its key or value.
	offset uintptr
	goType reflect.Type
}

// layout lists the fields of a key or a value.
type layout []field

type schema struct{ key, value layout }

func schemaOf[K, V any]() schema {
	return schema{fieldsOf(field{goType: reflect.TypeFor[K]()}), fieldsOf(field{goType: reflect.TypeFor[V]()})}
}

func fieldsOf(f field) (fields layout) {
	switch t := f.goType; {
	case f.kind == jsonKind:
	case t.Kind() == reflect.String:
		f.kind = textKind
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		f.kind = bytesKind
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		f.kind = intKind
	case t.Kind() == reflect.Float64:
		f.kind = floatKind
	case t.Kind() == reflect.Struct:
		for member := range t.Fields() {
			inner := field{descending: f.descending, offset: f.offset + member.Offset, goType: member.Type}
			switch tag := member.Tag.Get("mr"); tag {
			case "":
			case "desc":
				inner.descending = !inner.descending
			case "json":
				inner.kind = jsonKind
			default:
				panic(fmt.Sprintf(`the mr tag of %v.%s is %q, not "desc" or "json"`, t, member.Name, tag))
			}
			fields = append(fields, fieldsOf(inner)...)
		}
		return fields
	default:
		panic(fmt.Sprintf("a field cannot be a %v: use string, []byte, int, int64, float64, "+
			"a struct of those, or mr.JSON", t))
	}
	return layout{f}
}

func (l layout) kinds() []string {
	kinds := make([]string, len(l))
	for at, f := range l {
		kinds[at] = [...]string{"text", "bytes", "int", "float", "json"}[f.kind]
		if f.descending {
			kinds[at] += " desc"
		}
	}
	return kinds
}

func (s schema) width() int {
	return len(s.key) + len(s.value)
}

func (s schema) lend() (key, value list[abiString]) {
	return lendStrings(s.key.kinds()), lendStrings(s.value.kinds())
}

// batch holds rows as they cross the sandbox: each field is a start and an end in bytes.
type batch struct {
	bytes []byte
	spans []uint32
}

func (b abiBatch) lift() batch {
	return batch{b.bytes.slice(), b.spans.slice()}
}

// read fills a key or a value from the fields that start at number first. Text is copied, or a
// job that kept one word would keep its whole batch.
func (b *batch) read(first int, fields layout, target unsafe.Pointer) error {
	for at := range fields {
		f, span := &fields[at], 2*(first+at)
		content, place := b.bytes[b.spans[span]:b.spans[span+1]], unsafe.Add(target, f.offset)
		switch f.kind {
		case textKind:
			*(*string)(place) = string(content)
		case bytesKind:
			*(*[]byte)(place) = bytes.Clone(content)
		case intKind, floatKind:
			*(*uint64)(place) = binary.LittleEndian.Uint64(content)
		case jsonKind:
			value := reflect.NewAt(f.goType, place)
			value.Elem().SetZero()
			if err := readJSON(content, value.Interface()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) write(fields layout, source unsafe.Pointer) {
	for at := range fields {
		f, start := &fields[at], len(b.bytes)
		place := unsafe.Add(source, f.offset)
		switch f.kind {
		case textKind:
			b.bytes = append(b.bytes, *(*string)(place)...)
		case bytesKind:
			b.bytes = append(b.bytes, *(*[]byte)(place)...)
		case intKind, floatKind:
			b.bytes = binary.LittleEndian.AppendUint64(b.bytes, *(*uint64)(place))
		case jsonKind:
			b.writeJSON(reflect.NewAt(f.goType, place).Interface())
		}
		b.spans = append(b.spans, uint32(start), uint32(len(b.bytes)))
	}
}

func readJSON(content []byte, value any) error {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	return decoder.Decode(value)
}

// Version 1 sorts a map's keys, so that equal values are equal bytes. No other SDK has its escapes.
var jsonOptions = jsonv2.JoinOptions(
	json.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsontext.EscapeForJS(false))

func (b *batch) writeJSON(value any) {
	text := bytes.NewBuffer(b.bytes)
	must(jsonv2.MarshalWrite(text, value, jsonOptions))
	b.bytes = text.Bytes()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
