"""`attention`: Tagawa et al., "ICD Coding with N-gram Encoder and Code-filtering Strategy", CLEF 2020."""
