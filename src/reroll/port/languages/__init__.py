"""The target languages. Each is a `Language`, whose fields and templates `table` explains."""

from reroll.port.languages.c import C
from reroll.port.languages.csharp import CSHARP
from reroll.port.languages.gdscript import GDSCRIPT
from reroll.port.languages.gml import GML
from reroll.port.languages.javascript import ES_MODULE, JAVASCRIPT
from reroll.port.languages.lua import LUA

LANGUAGES = {"c": C, "csharp": CSHARP, "js": JAVASCRIPT, "mjs": ES_MODULE, "lua": LUA, "gdscript": GDSCRIPT, "gml": GML}
