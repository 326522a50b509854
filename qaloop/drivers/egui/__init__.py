"""An egui app, through egui's own inspection protocol."""
