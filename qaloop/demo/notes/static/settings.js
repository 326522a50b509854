document.getElementById("text_size").addEventListener("change", (event) => {
  document.getElementById("sample").dataset.size = event.target.value;
});
