"""Tables, checks against the paper, figures and the report, from the files of a study."""
