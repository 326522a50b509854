const items = `${import.meta.env.VITE_API_URL}/items`;

async function show() {
  const rows = (await (await fetch(items)).json()).map((name) => {
    const row = document.createElement("li");
    // The planted bug: this button has no name.
    row.innerHTML = '<button style="width: 32px; height: 32px"></button>';
    row.prepend(name);
    return row;
  });
  document.querySelector("ul").replaceChildren(...rows);
}

document.querySelector("h1").textContent = import.meta.env.VITE_TITLE;
document.querySelector("#add").onclick = () => fetch(items, { method: "POST" }).then(show);
show();
