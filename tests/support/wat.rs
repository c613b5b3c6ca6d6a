//! Guests that are small enough to write as text.

/// A map-only job that runs `body`, with `fields` added to its core module. It can call `$emit`
/// with a pointer and a length for its bytes and for its spans, and a width; and `$next`, `$sleep`,
/// `$exit`, `$random`, `$now` and `$folders`.
pub fn job(fields: &str, body: &str) -> String {
    format!(
        r#"(component
          (import "mr:job/task@0.1.0" (instance $task
            (type $record (record (field "bytes" (list u8)) (field "spans" (list u32)) (field "width" u32)))
            (export "batch" (type $batch (eq $record)))
            (export "next-batch" (func (result (option $batch))))
            (export "emit" (func (param "output" (option string)) (param "rows" $batch)))))
          (import "wasi:cli/exit@0.2.0" (instance $exit (export "exit" (func (param "status" (result))))))
          (import "wasi:random/random@0.2.0" (instance $random (export "get-random-u64" (func (result u64)))))
          (import "wasi:io/poll@0.2.0" (instance $poll
            (export "pollable" (type $own (sub resource)))
            (export "[method]pollable.block" (func (param "self" (borrow $own))))))
          (alias export $poll "pollable" (type $pollable))
          (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
            (export "now" (func (result u64)))
            (export "subscribe-duration" (func (param "when" u64) (result (own $pollable))))))
          (import "wasi:filesystem/types@0.2.0" (instance $types (export "descriptor" (type (sub resource)))))
          (alias export $types "descriptor" (type $resource))
          (import "wasi:filesystem/preopens@0.2.0" (instance $files
            (export "descriptor" (type $descriptor (eq $resource)))
            (export "get-directories" (func (result (list (tuple (own $descriptor) string)))))))
          (core module $Heap
            (memory (export "memory") 4)
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
          (core instance $heap (instantiate $Heap))
          (alias core export $heap "memory" (core memory $memory))
          (alias core export $heap "realloc" (core func $realloc))
          (core func $emit (canon lower (func $task "emit") (memory $memory)))
          (core func $next (canon lower (func $task "next-batch") (memory $memory) (realloc $realloc)))
          (core func $timer (canon lower (func $clock "subscribe-duration")))
          (core func $block (canon lower (func $poll "[method]pollable.block")))
          (core func $drop (canon resource.drop $pollable))
          (core func $exit (canon lower (func $exit "exit")))
          (core func $random (canon lower (func $random "get-random-u64")))
          (core func $now (canon lower (func $clock "now")))
          (core func $folders (canon lower (func $files "get-directories") (memory $memory) (realloc $realloc)))
          (core module $Job
            (import "host" "memory" (memory 1))
            (import "host" "emit" (func $emit_to (param i32 i32 i32 i32 i32 i32 i32 i32)))
            (import "host" "exit" (func $exit (param i32)))
            (import "host" "random" (func $random (result i64)))
            (import "host" "now" (func $now (result i64)))
            (import "host" "folders" (func $folders (param i32)))
            (import "host" "next" (func $next_to (param i32)))
            (import "host" "timer" (func $timer (param i64) (result i32)))
            (import "host" "block" (func $block (param i32)))
            (import "host" "drop" (func $drop (param i32)))
            (func $next (call $next_to (i32.const 256)))
            (func $sleep (param i64) (local i32)
              (call $block (local.tee 1 (call $timer (local.get 0)))) (call $drop (local.get 1)))
            (func $emit (param i32 i32 i32 i32 i32)
              (call $emit_to (i32.const 0) (i32.const 0) (i32.const 0)
                (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4)))
            (func (export "run") (param i32 i32) (result i32) {body} (i32.const 512))
            {fields})
          (core instance $job (instantiate $Job (with "host" (instance
            (export "memory" (memory $memory)) (export "emit" (func $emit)) (export "exit" (func $exit))
            (export "next" (func $next)) (export "timer" (func $timer))
            (export "block" (func $block)) (export "drop" (func $drop))
            (export "random" (func $random)) (export "now" (func $now)) (export "folders" (func $folders))))))
          (func $run (param "entry" string) (result (result (error string)))
            (canon lift (core func $job "run") (memory $memory) (realloc $realloc)))
          (instance $mapper (export "run" (func $run)))
          (export "mr:job/mapper@0.1.0" (instance $mapper)))"#
    )
}

/// A job that runs `body`, and emits `length` bytes from address 0 with these spans.
pub fn emitting(body: &str, length: u32, spans: &[u32], width: u32) -> String {
    let bytes = spans.iter().flat_map(|span| span.to_le_bytes());
    let data: String = bytes.map(|byte| format!("\\{byte:02x}")).collect();
    let arguments = [0, length, 64, spans.len() as u32, width];
    let arguments = arguments.map(|number| format!("(i32.const {number})")).concat();
    let fields = format!(r#"(data (i32.const 0) "keyvalue") (data (i32.const 64) "{data}")"#);
    job(&fields, &format!("{body} (call $emit {arguments})"))
}

/// A WASI command that runs `body`, with `fields` added to its module.
pub fn command(fields: &str, body: &str) -> String {
    include_str!("command.wat").replace("(; fields ;)", fields).replace("(; body ;)", body)
}
