// Reroll's tracer for GameMaker 2022 and later. Paste all of it into a new script.
// Macros send each random function through a hook, which calls the real one, so the game's numbers stay the same.
// If your project defines a function with the name of one of them, delete that one's hook.
//
//     reroll_tag("frame " + string(frame));   // label the draws that follow
//     reroll_note("boss spawns");             // a line in the log
//     reroll_checkpoint("player", [x, y]);    // state that two runs must agree on
//     reroll_save("run1.trace");              // then: reroll diff run1.trace run2.trace

#macro REROLL_RECORDS $records

// The tracer's state. `records` is a ring buffer, `count` is all records so far, and `number` is the last event's.
function reroll_log() {
    static _log = { records: array_create(REROLL_RECORDS, undefined), count: 0, tag: "", number: 0, seeded: false, checkpoints: 0 };
    return _log;
}

function reroll_tag(_tag) {
    var _log = reroll_log();
    _log.tag = reroll_field(_tag);
}

function reroll_note(_text) {
    reroll_keep("note", "random", "", reroll_field(_text), "");
}

function reroll_checkpoint(_name, _state) {
    var _log = reroll_log();
    reroll_keep("state", "checkpoints", string(_log.checkpoints), reroll_field(_name), reroll_value(_state, 0));
    _log.checkpoints += 1;
}

function reroll_save(_path) {
    var _log = reroll_log();
    var _buffer = buffer_create(65536, buffer_grow, 1);
    buffer_write(_buffer, buffer_text, "reroll trace 1\n");
    if (_log.count > REROLL_RECORDS) buffer_write(_buffer, buffer_text, "dropped\n");
    for (var _i = max(0, _log.count - REROLL_RECORDS); _i < _log.count; _i++) {
        var _record = _log.records[_i mod REROLL_RECORDS];
        buffer_write(_buffer, buffer_text, _record[0] + "\t\t" + reroll_stack(_record[1]) + "\t\t" + _record[2] + "\n");
    }
    buffer_write(_buffer, buffer_text, "end\n");
    buffer_save_ext(_buffer, _path, 0, buffer_tell(_buffer));
    buffer_delete(_buffer);
}

// The rest is the tracer's own.

// Add a record to the ring: the line's first five fields, the call stack and the tag.
function reroll_keep(_kind, _stream, _number, _call, _result) {
    var _log = reroll_log();
    var _line = _kind + "\t" + _stream + "\t" + _number + "\t" + _call + "\t" + _result;
    var _records = _log.records;
    _records[@ _log.count mod REROLL_RECORDS] = [_line, debug_get_callstack(), _log.tag];
    _log.count += 1;
}

// Records count down from -1 until the first random_set_seed, and up from 0 there.
function reroll_record(_kind, _call, _result) {
    var _log = reroll_log();
    var _number = "";
    if (_kind == "seed" && !_log.seeded) {
        _log.seeded = true;
        _log.number = -1;
    }
    if (_kind == "draw" || (_kind != "note" && _log.seeded)) {
        _log.number += _log.seeded ? 1 : -1;
        _number = string(_log.number);
    }
    reroll_keep(_kind, "random", _number, _call, is_undefined(_result) ? "" : reroll_value(_result, 0));
}

// Arguments become text at the call, since an array may change afterwards.
function reroll_call(_name, _arguments) {
    return _name + "(" + reroll_items(_arguments, 0, 1024) + ")";
}

// The first `_most` items as text. A longer array ends in its length, as the trace format has it.
function reroll_items(_items, _depth, _most) {
    var _text = "";
    var _count = array_length(_items);
    for (var _i = 0; _i < min(_count, _most); _i++) {
        _text += (_i > 0 ? ", " : "") + reroll_value(_items[_i], _depth);
    }
    return _count > _most ? _text + ", ... " + string(_count) + " items" : _text;
}

// Any value as text. The limits on depth and length keep each draw quick, and end cycles.
function reroll_value(_value, _depth) {
    if (is_string(_value)) return json_stringify(_value);
    if (is_array(_value)) return _depth < 3 ? "[" + reroll_items(_value, _depth + 1, 256) + "]" : "array";
    if (is_method(_value)) return "function";
    if (is_struct(_value)) return _depth < 3 ? reroll_struct(_value, _depth + 1) : "struct";
    if (is_real(_value) && !is_nan(_value) && !is_infinity(_value)) {
        // == would take 3.000004 for 3, by GameMaker's epsilon.
        return string_format(_value, 0, sign(frac(_value)) == 0 ? 0 : 17);
    }
    return is_ptr(_value) ? "pointer" : reroll_field(_value);
}

function reroll_struct(_struct, _depth) {
    var _names = variable_struct_get_names(_struct);
    var _text = "";
    array_sort(_names, true);
    for (var _i = 0; _i < min(array_length(_names), 32); _i++) {
        _text += (_i > 0 ? ", " : "") + _names[_i] + ": " + reroll_value(variable_struct_get(_struct, _names[_i]), _depth);
    }
    return "{" + _text + "}";
}

function reroll_list(_list) {
    var _items = array_create(ds_list_size(_list), 0);
    for (var _i = 0; _i < array_length(_items); _i++) _items[_i] = ds_list_find_value(_list, _i);
    return _items;
}

// Text with no tab or line break, which fits in one field.
function reroll_field(_value) {
    return string_replace_all(string_replace_all(string_replace_all(string(_value), "\t", " "), "\n", " "), "\r", " ");
}

// The call stack as a trace has it, without the tracer's own innermost frames.
function reroll_stack(_frames) {
    var _text = "";
    for (var _i = 0; _i < array_length(_frames); _i++) {
        var _frame = _frames[_i];
        if (is_string(_frame) && (_text != "" || string_pos("reroll_", _frame) == 0)) {
            _text += (_text == "" ? "" : " < ") + reroll_field(_frame);
        }
    }
    return _text;
}
