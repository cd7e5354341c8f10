extends Resource
# Reroll's tracer, in what Godot 3 and 4 have in common. godot3.gd or godot4.gd follows it, and then the draws.
# It writes binary records, which records.py turns into a trace: Godot's own text for a real is slow and loses digits.
# rewriting.py makes the game call the functions that have no underscore, each with the index of its site first. Those
# named g_* stand for global functions, and m_* for methods. `plan.has("epoch")` tests whether this run is a check.

const TEXT = 1 << 24  # added to the site of a record that is text
const STREAM = 1 << 32  # times a generator's number, added to the site
const FIXED_SEED = -6398989897141750821  # of a new generator, in releases that do not seed it by chance
const MAX_ITEMS = 2000  # of an array that are described, since each slows the draw
const MAX_LISTED = 100000  # readings of the clock at one site; a loop that waits may make any number
const SKIPPED_DRAWS = 97  # enough that a sum of rolls changes too

var file = _open(OS.get_environment("REROLL_GODOT_OUT"))
var lock = Mutex.new()
var plan = _parse(OS.get_environment("REROLL_GODOT_PLAN"))  # it is empty unless this is a check
var seeds_by_chance = RandomNumberGenerator.new().seed != FIXED_SEED
var is_unseeded = Engine.get_version_info().major >= 4  # In a check, the global generator still needs a pinned seed.
var streams = {}  # by a generator's instance id: its number times STREAM
var uses = {}  # by site: how often it has used a source of chance
var clock_readings = 0
var drift = 0  # microseconds that a freed clock has gained unevenly
var flushed = 0  # the file's length at the last flush


# Stands in for a generator in `generator.seed = ...`, to record the assignment as a seeding.
class Setter:
	var tracer
	var site
	var generator

	func _get(property):
		return generator.get(property)

	func _set(property, value):
		generator.set(property, value)
		tracer._seeded(site + tracer._stream(site, generator), "%s(%d)" % [property, value])
		tracer._skip_draws(generator)
		return true


func _init():
	if not plan.has("epoch"):
		is_unseeded = false
	if is_unseeded:
		seed(0)
	call_deferred("_attach", self)


func _notification(what):
	if what == NOTIFICATION_PREDELETE:
		file.store_64(TEXT)
		file.store_pascal_string("end")


# Mark the end of a frame, if anything was recorded in it.
func _frame(_kept_alive):
	lock.lock()
	if file.get_position() != flushed:
		_text(0, "frame\t%d" % _frames())
		_flush()
	lock.unlock()


func _flush():
	lock.lock()
	file.seek_end()  # Godot 3.2 has no flush, and seeking does the same
	flushed = file.get_position()
	lock.unlock()


func _text(site, text):
	lock.lock()
	file.store_64(site + TEXT)
	file.store_pascal_string(text)
	lock.unlock()


func _seeded(site, call):
	_text(site, "seed\t" + call)
	_flush()


# Report a use of a source of chance, and return its variant at this site, which is 0 where it is pinned.
func _variant(source, site):
	uses[site] = uses.get(site, 0) + 1
	if uses[site] == 1:
		_text(site, "use\t" + source)
		_flush()
	return int(plan[source]) if plan.only == null or plan.only.has(str(site)) else 0


# The seed that stands in for the system's. It depends only on the variant, the site and the site's uses so far.
func _chosen_seed(site):
	var variant = _variant("entropy", site)
	return ("%d %d %d" % [variant, site, uses[site]]).md5_text().left(7).hash()


func _first_draw(site):
	is_unseeded = false
	seed(_chosen_seed(site))


# Return what to add to a site for this generator's stream. A new generator is numbered and announced.
func _stream(site, generator):
	var id = generator.get_instance_id()
	if not streams.has(id):
		lock.lock()
		streams[id] = (streams.size() + 1) * STREAM
		_text(site + streams[id], "made")
		lock.unlock()
	return streams[id]


# A value as text. Objects are given by their class, since their ids differ between runs, and reals by their bytes.
func _described(value, depth = 0):
	if value is int or value is String:
		return str(value)
	if value is float:
		return "\u0001" + _bytes(value).hex_encode() + "\u0001"
	if typeof(value) == TYPE_OBJECT:
		return "<%s>" % (value.get_class() if is_instance_valid(value) else "null")
	if not (value is Array or value is Dictionary):
		return str(value)
	if depth > 2:
		return "[...]"
	var items = value if value is Array else value.values()
	var text = "["
	for index in range(min(items.size(), MAX_ITEMS)):
		text += (", " if index else "") + _described(items[index], depth + 1)
	return text + "]"


func g_seed(site, value) -> void:
	is_unseeded = false
	seed(value)
	_seeded(site, "seed(%d)" % value)
	_skip_draws(null)


# `check` asks whether the output follows the seeds by skipping draws after a seeding. null is the global generator.
func _skip_draws(generator):
	for _count in range(SKIPPED_DRAWS if plan.has("seeds") else 0):
		var _skipped = generator.randi() if generator else randi()


func g_randomize(site) -> void:
	is_unseeded = false
	if plan.has("epoch"):
		seed(_chosen_seed(site))
	else:
		randomize()
	_text(site, "entropy\trandomize()")


func made(site, generator) -> RandomNumberGenerator:
	var stream = _stream(site, generator)
	if seeds_by_chance:
		if plan.has("epoch"):
			generator.seed = _chosen_seed(site)
		_text(site + stream, "entropy\tRandomNumberGenerator.new()")
	return generator


func m_randomize(site, generator) -> void:
	generator.randomize()
	if generator is RandomNumberGenerator:
		if plan.has("epoch"):
			generator.seed = _chosen_seed(site)
		_text(site + _stream(site, generator), "entropy\trandomize()")


func m_set_seed(site, generator, value) -> void:
	generator.set_seed(value)
	if generator is RandomNumberGenerator:
		_seeded(site + _stream(site, generator), "seed(%d)" % value)
		_skip_draws(generator)


func m_set_state(site, generator, value) -> void:
	generator.set_state(value)
	if generator is RandomNumberGenerator:
		_seeded(site + _stream(site, generator), "state(%d)" % value)


func m_rand_weighted(site, generator, weights) -> int:
	var result = generator.rand_weighted(weights)
	if generator is RandomNumberGenerator:
		_text(site + _stream(site, generator), "draw\trand_weighted(%s)\t%d" % [_described(Array(weights)), result])
	return result


# Return what `target.seed = ...` should assign to: a Setter for a generator, and otherwise the target itself.
func assigned(site, target):
	if not (target is RandomNumberGenerator):
		return target
	var setter = Setter.new()
	setter.tracer = self
	setter.site = site
	setter.generator = target
	return setter


func m_shuffle(site, items) -> void:
	if is_unseeded and items is Array:
		_first_draw(site)
	items.shuffle()
	if items is Array:
		_text(site, "draw\tshuffle(%d items)\t%s" % [items.size(), _described(items)])


func m_pick_random(site, items):
	if not (items is Array):
		return items.pick_random()
	if is_unseeded:
		_first_draw(site)
	var result = items.pick_random()
	var shown = result if result is String or result is int else _described(result)
	_text(site, str("draw\tpick_random(", items.size(), " items)\t", shown))
	return result


# Record the result of a function that --generator names.
func own(site, result):
	_text(site, "own\t" + _described(result))
	return result


# Where the system has no overlays, only res:// and user:// are the run's own. So stop before any other write.
func writes(site, path):
	if plan.get("is_guarded") and path is String:
		var full = ProjectSettings.globalize_path(path)
		if ".." in path or (_is_absolute(full) and not full.begins_with(plan.copies)):
			_text(site, "escape\twrite " + path)
			_flush()
			OS.kill(OS.get_process_id())
	return path


# Flush before the game sleeps, since it may be stopped before its next frame.
func waits(_site, duration):
	_flush()
	return duration


# Return the pinned time in microseconds, rounded down to `unit`, and list the reading. It goes by frames, and by a
# millisecond a reading so that a loop that waits for it ends. At a freed site it starts elsewhere, and runs faster and
# unevenly, so that no sum of steps follows it. The odd constants only scramble it.
func _microseconds(site, is_date, unit):
	var variant = _variant("clock", site)
	clock_readings += 1
	drift += (clock_readings % 1009) * (clock_readings % 1009) * 7919 % 1009
	var pinned = int(_frames() * 1000000.0 / plan.rate) + clock_readings * 1000
	var start = int(plan.epoch + (plan.leap if variant else 0)) if is_date else 0
	var now = start * 1000000 + pinned + variant * int(137000 + pinned * 0.618 + drift)
	now -= now % unit
	if uses[site] <= MAX_LISTED:
		_text(site, "reading\t%d" % now)
		_flush()  # a run that is stopped may have printed it
	return now


# Each of the clock's hooks is given the `real` result, and the microseconds in its `unit`.
func ticks(site, real, unit) -> int:
	return int(_microseconds(site, false, unit) / unit) if plan.has("epoch") else real


func whole_time(site, real, unit) -> int:
	return int(_microseconds(site, true, unit) / unit) if plan.has("epoch") else real


func real_time(site, real, unit) -> float:
	return _microseconds(site, true, 1) / float(unit) if plan.has("epoch") else real


func _calendar_time(site):
	return int(_microseconds(site, true, 1000000) / 1000000)


func date_fields(site, real, _unit) -> Dictionary:
	if plan.has("epoch"):
		var fields = _date(_calendar_time(site))
		for key in real:
			real[key] = fields.get(key, real[key])
	return real


# Give the same parts as the real text has: the date, the time, or both with its separator.
func date_text(site, real, _unit) -> String:
	if not plan.has("epoch"):
		return real
	var fields = _date(_calendar_time(site))
	var date = "%04d-%02d-%02d" % [fields.year, fields.month, fields.day]
	var time = "%02d:%02d:%02d" % [fields.hour, fields.minute, fields.second]
	if real.length() > date.length():
		return date + real[date.length()] + time
	return time if ":" in real else date
