//! mr.h for Zig. That file says what each of these does.

pub const Field = extern struct {
    type: enum(c_int) { text, int, float },
    bytes: [*]const u8 = "",
    length: usize = 0,
    integer: i64 = 0,
    real: f64 = 0,

    pub fn slice(field: Field) []const u8 {
        return field.bytes[0..field.length];
    }
};

pub fn text(bytes: []const u8) Field {
    return .{ .type = .text, .bytes = bytes.ptr, .length = bytes.len };
}

pub fn int(integer: i64) Field {
    return .{ .type = .int, .integer = integer };
}

pub fn float(real: f64) Field {
    return .{ .type = .float, .real = real };
}

pub const Row = [*]const Field;
pub const Context = ?*anyopaque;
pub const Mapper = *const fn (row: Row, out: *Out, context: Context) callconv(.c) void;
pub const Rowless = *const fn (none: ?Row, out: *Out, context: Context) callconv(.c) void;
pub const Reducer = *const fn (key: Row, values: *Values, out: *Out, context: Context) callconv(.c) void;
pub const Task = extern struct { index: u32, count: u32, seed: u64 };

const String = [*:0]const u8;

pub const Parameter = extern struct { name: String, kind: String, help: String = "", fallback: ?String = null };

pub const Input = extern struct {
    name: ?String = null,
    format: ?String = null,
    kinds: ?String = null,
    columns: ?String = null,
    delimiter: ?String = null,
    separator: ?String = null,
    encoding: ?String = null,
    header: ?String = null,
    decimal: ?String = null,
    missing: ?String = null,
};

pub const Out = opaque {
    pub fn emit(out: *Out, row: []const Field) void {
        mr_emit(out, row.ptr, row.len);
    }
    pub const folder = mr_folder;
};

pub const Values = opaque {
    pub const next = mr_next_value;
    pub const rewind = mr_rewind;
};

pub const Step = opaque {
    pub const new = mr_step_new;
    pub const mapInput = mr_map_input;
    pub const mapLines = mr_map_lines;
    pub const mapStep = mr_map_step;
    pub const generate = mr_generate;
    pub const aggregate = mr_aggregate;
    pub const combine = mr_combine;
    pub const reduce = mr_reduce;
    pub const set = mr_set;
    pub const publish = mr_publish;
    pub const counter = mr_counter;
    pub const total = mr_total;
    pub const collect = mr_collect;
    pub const release = mr_release;
};

pub fn describe(about: String, parameters: []const Parameter) void {
    mr_describe(about, parameters.ptr, parameters.len);
}

pub fn sideFile(name: String) []u8 {
    var length: usize = 0;
    const bytes = mr_side_file(name, &length);
    return bytes[0..length];
}

pub fn reject(reason: []const u8) void {
    mr_reject("%.*s", @as(c_int, @intCast(reason.len)), reason.ptr);
}

/// For `pub const panic = std.debug.FullPanic(mr.fail)`.
pub fn fail(message: []const u8, _: ?usize) noreturn {
    mr_fail("%.*s", @as(c_int, @intCast(message.len)), message.ptr);
}

pub const add = mr_add;
pub const atEnd = mr_at_end;
pub const count = mr_count;
pub const currentTask = mr_current_task;
pub const origin = mr_origin;
pub const output = mr_output;
pub const param = mr_param;
pub const paramFloat = mr_param_float;
pub const paramInt = mr_param_int;
pub const progress = mr_progress;
pub const seed = mr_seed;

extern fn mr_add(total: String, by: f64) void;
extern fn mr_aggregate(*Step, folds: ?String) void;
extern fn mr_at_end(Rowless, Context) void;
extern fn mr_collect(*const Step, rows: *usize) Row;
extern fn mr_combine(*Step, Reducer, Context) void;
extern fn mr_count(counter: String, by: i64) void;
extern fn mr_counter(*const Step, name: String) i64;
extern fn mr_current_task() Task;
extern fn mr_describe(about: String, [*]const Parameter, usize) void;
extern fn mr_emit(*Out, Row, usize) void;
extern fn mr_fail(format: String, ...) noreturn;
extern fn mr_folder(*Out, Field) *Out;
extern fn mr_generate(*Step, tasks: u32, Rowless, Context) void;
extern fn mr_map_input(*Step, *const Input, ?Mapper, Context) void;
extern fn mr_map_lines(*Step, ?Mapper, Context) void;
extern fn mr_map_step(*Step, earlier: *const Step, ?Mapper, Context) void;
extern fn mr_next_value(*Values) ?Row;
extern fn mr_origin(offset: ?*u64) String;
extern fn mr_output(name: String, key: ?String, value: ?String, columns: ?String) *Out;
extern fn mr_param(name: String) ?String;
extern fn mr_param_float(name: String) f64;
extern fn mr_param_int(name: String) i64;
extern fn mr_progress() void;
extern fn mr_publish(*Step, name: ?String, columns: ?String) void;
extern fn mr_reduce(*Step, Reducer, Context, key: ?String, value: ?String) void;
extern fn mr_reject(format: String, ...) void;
extern fn mr_release(*Step) void;
extern fn mr_rewind(*Values) void;
extern fn mr_seed() u64;
extern fn mr_set(*Step, setting: String, value: String) void;
extern fn mr_side_file(name: String, length: *usize) [*]u8;
extern fn mr_step_new(key: ?String, value: ?String) *Step;
extern fn mr_total(*const Step, name: String) f64;
