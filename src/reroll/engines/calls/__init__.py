"""The sets of calls that several engines share. A call turns draws into what a game asks for."""
