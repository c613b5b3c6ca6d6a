package mr

import (
	"fmt"
	"maps"
	"slices"
)

// Input is the files given as one --input. The zero value is a plain --input PATH.
type Input struct {
	// Name is that of --input NAME=PATH.
	Name string
	// Settings are as for --set: delimiter, separator, encoding, header, decimal and missing.
	Settings map[string]string
}

// Lines gives each line of a plain --input PATH.
func Lines() Data[string, None] { return Input{}.Lines() }

// Lines gives each line, without its LF, CRLF or CR.
func (in Input) Lines() Data[string, None] { return in.Read[string, None]("lines") }

// KeyValues gives lines split in two at the first tab, or else at <->.
func (in Input) KeyValues() Data[string, string] { return in.Read[string, string]("kv") }

// Files gives the name and the content of each file.
func (in Input) Files() Data[string, []byte] { return in.Read[string, []byte]("files") }

// Table gives columns of CSV, TSV, JSON lines, Parquet or pairs: one for each field of K, then of V.
func (in Input) Table[K, V any](columns ...string) Data[K, V] {
	return in.Read[K, V]("table", columns...)
}

// JSONLines gives each line of JSON as a T.
func (in Input) JSONLines[T any]() Data[JSON[T], None] { return in.Read[JSON[T], None]("jsonl") }

// Read gives rows in any format that --format takes. With no names, columns go by position.
func (in Input) Read[K, V any](format string, names ...string) Data[K, V] {
	s := schemaOf[K, V]()
	if len(names) > 0 && len(names) != s.width() {
		panic(fmt.Sprintf("%d columns are named for %d fields", len(names), s.width()))
	}
	columns := make([]abiColumn, s.width())
	for at, kind := range slices.Concat(s.key, s.value).kinds() {
		columns[at].kind = lendString(kind)
		if len(names) > 0 {
			columns[at].name = option[abiString]{true, lendString(names[at])}
		}
	}
	var settings [][2]abiString
	for _, setting := range slices.Sorted(maps.Keys(in.Settings)) {
		settings = append(settings, [2]abiString{lendString(setting), lendString(in.Settings[setting])})
	}
	columnList, settingList := lend(columns), lend(settings)
	files := func(step handle, entry string) {
		hostMapInput(step, in.Name != "", in.Name, format, columnList.address, columnList.length,
			settingList.address, settingList.length, entry != "", entry)
	}
	d := reading(files, "", s)
	d.input = files
	return Data[K, V]{d}
}
