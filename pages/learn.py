"""Where do I begin, and what does my class do?"""

import streamlit as st

from gainly.pages.sections.practice.page import show

show("learn", "grow" if "exercise" in st.query_params else "lessons")
