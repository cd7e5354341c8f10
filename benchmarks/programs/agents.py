"""One of Mesa's examples, with its seed set."""

import sys

from mesa import examples

model = getattr(examples, sys.argv[1])(seed=1)
for _ in range(10):
    model.step()
print(model.datacollector.get_model_vars_dataframe().to_csv())
