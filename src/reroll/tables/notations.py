"""Ways of writing a result that the readers of rolls files and of logs both know."""

import re

# "5,25" may be a decimal, two results or, with three digits after the comma, thousands. Each reader settles that by
# what it knows: the table's delimiter, or the results that a call can give.
COMMA_NUMBER = re.compile(r"-?\d+,\d+")

# The parts of "Ann rolled a 7", for use in larger patterns.
ROLLED = "rolled|rolls|threw|throws"
BEFORE_THE_RESULT = ":?[ ](?:an?[ ])?"
