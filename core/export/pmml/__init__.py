"""The tree as a PMML 4.4 TreeModel, written so that JPMML and pypmml score it alike."""
