mod context;
mod coverage;
mod fast_path;
mod files;
mod fixture;
mod objects;
mod yaml;
