# The functions of the tracer that need Godot 3's own API. godot4.gd has the same ones, and tracer.gd calls them.


func _open(path):
	var opened = File.new()
	return opened if opened.open(path, File.WRITE) == OK else null


func _is_absolute(path):
	return path.is_abs_path()


func _parse(text):
	return parse_json(text)


func _bytes(value):
	return var2bytes(value)


func _frames():
	return Engine.get_idle_frames()


func _date(time):
	return OS.get_datetime_from_unix_time(time)


# Call `_frame` at each frame. The connection holds `kept_alive`, the tracer, so that it outlives the game's scripts.
func _attach(kept_alive):
	if Engine.get_main_loop() is SceneTree:
		Engine.get_main_loop().connect("idle_frame", self, "_frame", [kept_alive])
