// Runs before the page's own scripts. If those go on to another page, what they stored stays.
(saved) => {
  if (window !== top || origin !== saved.origin || localStorage.length || sessionStorage.length) return;
  saved.local.forEach(([key, value]) => localStorage.setItem(key, value));
  saved.session.forEach(([key, value]) => sessionStorage.setItem(key, value));
};
