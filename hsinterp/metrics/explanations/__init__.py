"""Measures of an explanation: faithfulness, plausibility, stability and kinds of error."""
