# The functions of the tracer that need Godot 4's own API. godot3.gd has the same ones, and tracer.gd calls them.


func _open(path):
	return FileAccess.open(path, FileAccess.WRITE)


func _is_absolute(path):
	return path.is_absolute_path()


func _parse(text):
	return JSON.parse_string(text)


func _bytes(value):
	return var_to_bytes(value)


func _frames():
	return Engine.get_process_frames()


func _date(time):
	return Time.get_datetime_dict_from_unix_time(time)


# Call `_frame` at each frame. The connection holds `kept_alive`, the tracer, so that it outlives the game's scripts.
func _attach(kept_alive):
	if Engine.get_main_loop() is SceneTree:
		Engine.get_main_loop().connect("process_frame", _frame.bind(kept_alive))
