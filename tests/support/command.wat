;; The frame of a WASI command. The first 1024 bytes of its memory are its own.
(module
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open"
    (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)

  ;; Exits with an error's number.
  (func $check (param $error i32)
    (if (local.get $error) (then (call $exit (local.get $error)))))

  ;; Reads to address 4096, and returns how much.
  (func $read (param $fd i32) (result i32)
    (i32.store (i32.const 0) (i32.const 4096))
    (i32.store (i32.const 4) (i32.const 10000))
    (call $check (call $fd_read (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8)))
    (i32.load (i32.const 8)))

  (func $write (param $fd i32) (param $start i32) (param $length i32)
    (i32.store (i32.const 0) (local.get $start))
    (i32.store (i32.const 4) (local.get $length))
    (call $check (call $fd_write (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 8))))

  ;; To standard output.
  (func $copy (param $fd i32) (local $length i32)
    (loop $more
      (call $write (i32.const 1) (i32.const 4096) (local.tee $length (call $read (local.get $fd))))
      (br_if $more (local.get $length))))

  (func $show_file (param $path i32) (param $length i32)
    (call $check (call $open (i32.const 3) (i32.const 1) (local.get $path) (local.get $length)
      (i32.const 0) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 8)))
    (call $copy (i32.load (i32.const 8))))

  (func $sleep (param $nanoseconds i64)
    (i64.store (i32.const 88) (local.get $nanoseconds))
    (call $check (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8))))

  (; fields ;)
  (func (export "_start") (; body ;)))
