"""The checks that are a logistic model's own. Independence and multicollinearity are judged as for a linear one."""
