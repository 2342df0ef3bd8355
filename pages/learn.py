"""Where do I begin, and what does my class do?"""

import streamlit as st

from gainly.pages.sections.practice.page import show

first_part = "grow" if "exercise" in st.query_params else "lessons"
show("learn", first_part)
