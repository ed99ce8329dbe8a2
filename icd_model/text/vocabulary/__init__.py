"""The everyday names and abbreviations that come with icdflow. A language model wrote and labelled them."""
