package mr

import "slices"

// How far a step has come. It maps, then combines or aggregates, then reduces.
type stage int

const (
	mapping stage = iota
	configured
	folded
	reduced
)

// source makes rows the input of a step. With no entry they pass through.
type source func(step handle, entry string)

// draft is a step while it can still grow, and after it has been sealed.
type draft struct {
	// What its mappers emit, and what it gives.
	emits, output schema
	stage         stage
	calls         []func(handle)
	// Set for a plain input, which any number of steps can read for themselves.
	input source
	// Set once a further draft has taken its calls.
	taken bool
	step  *step
}

type step struct {
	handle handle
	// Its data, and each draft that will read it.
	holders int
	// How many results main had asked for when it was sealed. One more, and it is frozen.
	sealedAt  int
	published bool
}

// How many results main has asked for.
var asked int

func reading(from source, entry string, emits schema) *draft {
	return &draft{emits: emits, output: emits, calls: []func(handle){func(step handle) { from(step, entry) }}}
}

// read gives what a new step reads to get these rows.
func (d *draft) read() source {
	if d.input != nil {
		return d.input
	}
	from := d.seal()
	from.holders++
	return func(step handle, entry string) {
		hostMapStep(step, from.handle, entry != "", entry)
		from.release()
	}
}

// grow takes over this draft if it has come no further than limit, and otherwise starts the next.
func (d *draft) grow(limit, to stage, calls ...func(handle)) *draft {
	if d.input != nil || d.step != nil || d.stage > limit {
		d = reading(d.read(), "", d.output)
	}
	d.checkNotTaken()
	d.taken = true
	return &draft{emits: d.emits, output: d.output, stage: max(d.stage, to), calls: slices.Concat(d.calls, calls)}
}

func (d *draft) seal() *step {
	d.checkNotTaken()
	if d.step == nil {
		key, value := d.emits.lend()
		d.step = &step{handle: hostStep(key.address, key.length, value.address, value.length), holders: 1, sealedAt: asked}
		for _, call := range d.calls {
			call(d.step.handle)
		}
		d.calls = nil
	}
	return d.step
}

func (d *draft) finished() handle {
	step := d.seal()
	asked++
	return step.handle
}

func (d *draft) checkNotTaken() {
	if d.taken {
		panic("this data was released, or became part of a longer step; to use it twice, call Run on it first")
	}
}

func (s *step) release() {
	if s.holders--; s.holders == 0 {
		hostDrop(s.handle)
	}
}
